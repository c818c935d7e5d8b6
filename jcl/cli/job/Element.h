#pragma once

/// \file
/// Single elements of a buffer, whose type is known only at run time.

#include <jcl/ElementType.h>
#include <jcl/cli/job/Number.h>

#include <cstddef>
#include <span>
#include <vector>

namespace jcl::cli {

/// The bytes of `number` as that type. Throws ArgumentError if the type cannot hold it.
std::vector<std::byte> encodeElement(Scalar type, const Number& number);

/// The element at the start of `bytes`. The result is exact for every 64-bit integer, and may be a NaN.
long double decodeElement(Scalar type, std::span<const std::byte> bytes);

} // namespace jcl::cli
