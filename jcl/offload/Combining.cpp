#include <jcl/offload/Combining.h>

#include <jcl/protocol/Scalars.h>

#include <array>
#include <cstring>

namespace jcl::offload {
namespace {

template <class Action> auto withNumber(Scalar scalar, Action action) {
    return protocol::withType(scalar, "a variable is no number", action);
}

template <class T> T combined(Combiner combiner, T one, T other) {
    using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>; // which may wrap around
    const auto bits = [](T number) { return static_cast<std::uint64_t>(number); };
    switch (combiner) {
    case Combiner::Sum:
        return static_cast<T>(static_cast<Wide>(one) + static_cast<Wide>(other));
    case Combiner::Product:
        return static_cast<T>(static_cast<Wide>(one) * static_cast<Wide>(other));
    case Combiner::Min:
        return std::min(one, other);
    case Combiner::Max:
        return std::max(one, other);
    case Combiner::BitAnd:
        return static_cast<T>(bits(one) & bits(other));
    case Combiner::BitOr:
        return static_cast<T>(bits(one) | bits(other));
    case Combiner::BitXor:
        return static_cast<T>(bits(one) ^ bits(other));
    default:
        return static_cast<T>(combiner == Combiner::And ? one != 0 && other != 0 : one != 0 || other != 0);
    }
}

} // namespace

ElementType typeOf(Scalar scalar) {
    return withNumber(scalar, []<class T>(T) { return ElementType::of<T>(); });
}

Argument objectFor(const Item& item, std::size_t index, const AnyBuffer& buffer) {
    constexpr std::array operators{Operator::Sum, Operator::Product, Operator::Min, Operator::Max};
    if (item.combiner <= Combiner::Max)
        return reduce(buffer, operators.at(static_cast<std::size_t>(item.combiner)));
    const int identity = item.combiner == Combiner::BitAnd ? -1 : item.combiner == Combiner::And ? 1 : 0;
    return reduce(buffer, combinerFor(index),
                  withNumber(item.scalar, [&]<class T>(T) { return Argument(static_cast<T>(identity)); }));
}

void combine(const Item& item, std::span<std::byte> held, std::span<const std::byte> results) {
    withNumber(item.scalar, [&]<class T>(T one) {
        T other = one;
        for (std::size_t at = 0; at < held.size(); at += sizeof(T)) {
            std::memcpy(&one, &held[at], sizeof(T));
            std::memcpy(&other, &results[at], sizeof(T));
            one = combined(item.combiner, one, other);
            std::memcpy(&held[at], &one, sizeof(T));
        }
    });
}

} // namespace jcl::offload
