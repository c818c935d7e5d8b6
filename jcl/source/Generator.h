#pragma once

#include <jcl/source/CppOutput.h>
#include <jcl/source/RowPlan.h>

namespace jcl::source {

std::string kernelFor(const std::string& function);

/// What a reduction's element function requires of its job.
struct FunctionNeeds {
    std::vector<std::size_t> cachedArguments; ///< The arguments that it takes as `jcl_cached`.
    std::uint64_t mostIndex;                  ///< The largest index that its first parameter can hold.
    std::vector<std::size_t> floatObjects;    ///< The arguments that it takes as `jcl_object(float)`.
};

/// Throws ArgumentError if the program has no such function, or its first parameter is no index.
FunctionNeeds needsOf(const std::string& preprocessed, const std::string& function);

/// Appends the planner's kernels for these objects to the program, and a kernel for the element function, if any. That
/// kernel has the function's parameters after the first, with a `global` pointer for each object. The added code must
/// be preprocessed again. Throws ArgumentError if the objects do not suit the function.
Preprocessed generateReduction(Preprocessed program, const ReductionSpec& spec, const RowPlan& plan);

} // namespace jcl::source
