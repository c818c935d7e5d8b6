#pragma once

#include <jcl/ElementType.h>
#include <jcl/Operator.h>

#include <string>

namespace jcl::source {

/// The macro of kernels/operators.cl for numbers of that type. For `ArgMin` and `ArgMax`, the comparison.
std::string_view macroFor(Operator op, Scalar scalar);

/// The identity of any of the other operators, in OpenCL C.
std::string identityOf(Operator op, Scalar scalar);

} // namespace jcl::source
