#pragma once

#include <jcl/data/Array.h>

namespace jcl::data {

/// The same numbers in another type. A floating type gets the nearest value. Throws ArgumentError, naming the first
/// such element, if one is too large for the type, or is no whole number for an integer type.
Array converted(const Array& array, Scalar type);

} // namespace jcl::data
