#pragma once

/// \file
/// The C++ types of an array's elements.

#include <jcl/protocol/Scalars.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace jcl::data {

/// IEEE 754 binary16, which C++20 lacks.
class Half {
public:
    Half() = default;

    /// Rounds to the nearest. What is too large becomes infinite.
    explicit Half(double value) {
        const double size = std::abs(value);
        const int exponent = size < 0x1p-14 ? -14 : std::min(std::ilogb(size), 16);
        const double bits = (exponent + 14) * 1024 + std::nearbyint(std::ldexp(size, 10 - exponent));
        _bits = static_cast<std::uint16_t>(std::min<double>(bits, infinity) + (std::signbit(value) ? sign : 0));
    }

    explicit operator long double() const { return static_cast<double>(*this); }

    explicit operator double() const {
        const int bits = _bits & ~sign;
        const int exponent = std::max(bits / 1024, 1);
        const double size = bits < infinity    ? std::ldexp(bits - (exponent - 1) * 1024, exponent - 25)
                            : bits == infinity ? INFINITY
                                               : NAN;
        return (_bits & sign) != 0 ? -size : size;
    }

private:
    static constexpr int sign = 0x8000;
    static constexpr int infinity = 0x7c00;

    std::uint16_t _bits = 0;
};

/// Returns `action(T())` for the C++ type of `type`.
template <class Action> auto withType(Scalar type, const Action& action) {
    return type == Scalar::Half ? action(Half()) : protocol::withType(type, "the elements are not numbers", action);
}

} // namespace jcl::data
