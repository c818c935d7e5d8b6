#pragma once

#include <jcl/ElementType.h>
#include <jcl/Operator.h>

#include <string>

namespace jcl::source {

/// The operator's macro in kernels/operators.cl, for that type. For `ArgMin` and `ArgMax`, the comparison.
std::string_view macroFor(Operator op, Scalar scalar);

/// The identity of an operator other than `ArgMin` and `ArgMax`, in OpenCL C.
std::string identityOf(Operator op, Scalar scalar);

} // namespace jcl::source
