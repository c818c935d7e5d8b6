#pragma once

#include <jcl/source/Includes.h>
#include <jcl/source/RowPlan.h>

namespace jcl::source {

/// The name of the kernel that is generated for a function.
std::string kernelFor(const std::string& function);

/// The arguments that the function takes as `jcl_cached`. Throws ArgumentError if it is not in the text.
std::vector<std::size_t> cachedArgumentsOf(const std::string& text, const std::string& function);

/// The program with the kernels that the planner needs for these objects, and that of the function, if there is one.
/// That kernel has the function's parameters after the first, with a `global` pointer for each object. Throws
/// ArgumentError if the objects do not suit the function.
Expanded generateReduction(Expanded program, const ReductionTerms& terms, const RowPlan& plan);

} // namespace jcl::source
