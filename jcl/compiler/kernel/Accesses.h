#pragma once

#include <jcl/access/Summary.h>
#include <jcl/compiler/kernel/Ir.h>

namespace jcl::compiler {

/// Of a function whose calls are inlined, and whose variables are in registers. With `elementwise` it is that of a
/// reduction.
access::KernelSummary summarizeKernel(Value function, bool elementwise);

} // namespace jcl::compiler
