#pragma once

#include <cstdint>

namespace jcl {

/// How two numbers combine into one. Integers wrap around; `Min` and `Max` pass over a NaN.
enum class Operator : std::uint8_t { Sum, Product, Min, Max };

} // namespace jcl
