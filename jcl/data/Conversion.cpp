#include <jcl/data/Conversion.h>

#include <jcl/data/Types.h>

#include <fmt/core.h>

#include <limits>

namespace jcl::data {
namespace {

/// `Exact` holds every value of both types.
template <class To, class Exact> bool store(Exact value, To& result) {
    if constexpr (std::is_integral_v<To>) {
        if (value != std::trunc(value) || value < std::numeric_limits<To>::min() ||
            value > std::numeric_limits<To>::max())
            return false;
        result = static_cast<To>(value);
        return true;
    } else {
        result = static_cast<To>(static_cast<std::conditional_t<std::is_same_v<To, Half>, double, Exact>>(value));
        return !std::isfinite(value) || std::isfinite(static_cast<double>(result));
    }
}

template <class From, class To> void convertAll(const Array& from, Array& to) {
    constexpr bool isWide =
        (std::is_integral_v<From> && sizeof(From) == 8) || (std::is_integral_v<To> && sizeof(To) == 8);
    using Exact = std::conditional_t<isWide, long double, double>;
    const auto* elements = reinterpret_cast<const From*>(from.bytes().data());
    const std::span<To> results = to.as<To>();
    for (std::size_t i = 0; i < results.size(); ++i) {
        if (const auto value = static_cast<Exact>(elements[i]); !store(value, results[i]))
            throw ArgumentError(fmt::format("holds {}, and its element {} is {}, which {} cannot hold",
                                            from.layout().text(), i, value, typeName(to.layout().type)));
    }
}

} // namespace

Array converted(const Array& array, Scalar type) {
    Array result({type, array.layout().shape});
    withType(array.layout().type, [&]<class From>(From /*zero*/) {
        withType(type, [&]<class To>(To /*zero*/) { convertAll<From, To>(array, result); });
    });
    return result;
}

} // namespace jcl::data
