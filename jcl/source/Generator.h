#pragma once

#include <jcl/source/CppOutput.h>
#include <jcl/source/RowPlan.h>

namespace jcl::source {

/// The name of the kernel that is generated for a function.
std::string kernelFor(const std::string& function);

/// What a function for each element asks of its job.
struct StepNeeds {
    std::vector<std::size_t> cachedArguments; ///< Those that it takes as `jcl_cached`.
    std::uint64_t mostIndex;                  ///< That its first parameter can hold.
    std::vector<std::size_t> floatObjects;    ///< The arguments that it takes as `jcl_object(float)`.
};

/// Throws ArgumentError if the program has no such function, or its first parameter is no index.
StepNeeds needsOf(const std::string& preprocessed, const std::string& function);

/// The program with the kernels that the planner needs for these objects, and that of the function, if there is one.
/// That kernel has the function's parameters after the first, with a `global` pointer for each object. What is
/// added has macros of its own. Throws ArgumentError if the objects do not suit the function.
Preprocessed generateReduction(Preprocessed program, const ReductionTerms& terms, const RowPlan& plan);

} // namespace jcl::source
