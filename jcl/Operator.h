#pragma once

#include <cstdint>

namespace jcl {

/// How two numbers combine into one. Integers wrap around, and the last four operators ignore a NaN. Archives store
/// these values.
enum class Operator : std::uint8_t {
    Sum,
    Product,
    Min,
    Max,
    ArgMin, ///< The index of the least value; among equals, the lowest index. Only for a `Reduction`.
    ArgMax  ///< The same for the greatest value.
};

} // namespace jcl
