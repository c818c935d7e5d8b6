#include <jcl/access/Affine.h>

#include <numeric>
#include <utility>

namespace jcl::access {

Int greatestDivisor(Int one, Int other) {
    one = magnitudeOf(one);
    other = magnitudeOf(other);
    while (other != 0 && (one | other) > UINT64_MAX)
        one = std::exchange(other, one % other);
    return other == 0 ? one : std::gcd(static_cast<std::uint64_t>(one), static_cast<std::uint64_t>(other));
}

Affine Affine::of(Variable variable) {
    Affine form;
    form.terms.push_back({variable, 1});
    return form;
}

std::optional<Affine> Affine::combined(Int oneTimes, const Affine& one, Int otherTimes, const Affine& other) {
    bool overflows = false;
    const auto sum = [&](Int first, Int second) {
        overflows = overflows || __builtin_mul_overflow(first, oneTimes, &first) ||
                    __builtin_mul_overflow(second, otherTimes, &second) ||
                    __builtin_add_overflow(first, second, &first);
        return first;
    };
    Affine result(sum(one.constant, other.constant));
    result.terms.reserve(one.terms.size() + other.terms.size());
    auto left = one.terms.begin();
    auto right = other.terms.begin();
    const auto next = [](const auto& place, const Affine& form) {
        return place == form.terms.end() ? UINT32_MAX : place->variable;
    };
    while (left != one.terms.end() || right != other.terms.end()) {
        const Variable variable = std::min(next(left, one), next(right, other));
        const Int first = next(left, one) == variable ? (left++)->factor : 0;
        const Int second = next(right, other) == variable ? (right++)->factor : 0;
        if (const Int factor = sum(first, second); factor != 0)
            result.terms.push_back({variable, factor});
    }
    return overflows ? std::nullopt : std::optional(std::move(result));
}

Int Affine::factorOf(Variable variable) const {
    const auto found = std::ranges::find(terms, variable, &Term::variable);
    return found == terms.end() ? 0 : found->factor;
}

Int Affine::divisor() const {
    Int common = 0;
    for (const Term& term : terms)
        common = greatestDivisor(common, term.factor);
    return common;
}

} // namespace jcl::access
