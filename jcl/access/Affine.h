#pragma once

#include <jcl/protocol/Reach.h>

#include <optional>

namespace jcl::access {

using Int = protocol::Position;
using Variable = std::uint32_t;
using protocol::floorDivide;

inline Int magnitudeOf(Int number) {
    return number < 0 ? -number : number;
}

Int greatestDivisor(Int one, Int other);

/// The whole numbers in [least, most].
struct Bounds {
    Int least = 0;
    Int most = -1;

    [[nodiscard]] bool empty() const { return most < least; }
    [[nodiscard]] bool contains(Bounds other) const { return least <= other.least && other.most <= most; }
    [[nodiscard]] Bounds hull(Bounds other) const {
        if (empty() || other.empty())
            return empty() ? other : *this;
        return {std::min(least, other.least), std::max(most, other.most)};
    }

    bool operator==(const Bounds&) const = default;
};

/// An affine form: a constant plus multiples of variables. Its operators do not check for overflow.
struct Affine {
    struct Term {
        Variable variable;
        Int factor; ///< Never 0.

        bool operator==(const Term&) const = default;
    };

    Affine(Int number = 0) : constant(number) {}
    static Affine of(Variable variable);

    /// The sum of two multiples. None if a number would overflow.
    static std::optional<Affine> combined(Int oneTimes, const Affine& one, Int otherTimes, const Affine& other);

    [[nodiscard]] bool isConstant() const { return terms.empty(); }
    [[nodiscard]] Int factorOf(Variable variable) const;
    /// The greatest divisor of the factors; 0 for a constant.
    [[nodiscard]] Int divisor() const;

    friend Affine operator+(const Affine& one, const Affine& other) { return combined(1, one, 1, other).value(); }
    friend Affine operator-(const Affine& one, const Affine& other) { return combined(1, one, -1, other).value(); }
    friend Affine operator*(Int times, const Affine& form) { return combined(times, form, 0, {}).value(); }
    bool operator==(const Affine&) const = default;

    std::vector<Term> terms; ///< In the order of their variables.
    Int constant;
};

} // namespace jcl::access
