#pragma once

#include <jcl/access/Summary.h>
#include <jcl/compiler/kernel/Ir.h>

namespace jcl::compiler {

/// Finds a function's memory accesses. Its variables must be in registers, and its calls should be inlined.
/// `elementwise` says that it is a reduction's function, whose first parameter is the element's index.
access::KernelSummary summarizeKernel(Value function, bool elementwise);

} // namespace jcl::compiler
