#include <jcl/cli/job/Element.h>

#include <jcl/Error.h>
#include <jcl/data/Layout.h>
#include <jcl/data/Types.h>

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <limits>

namespace jcl::cli {

std::vector<std::byte> encodeElement(Scalar type, const Number& number) {
    return data::withType(type, [&]<class T>(T value) {
        if constexpr (std::is_integral_v<T>)
            value = static_cast<T>(number.within(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
        else
            value = static_cast<T>(number.toDouble());
        if (number.isFinite() && !std::isfinite(static_cast<long double>(value)))
            throw ArgumentError(fmt::format("{} is too large for {}", number.text(), data::typeName(type)));
        const auto bytes = std::as_bytes(std::span(&value, 1));
        return std::vector(bytes.begin(), bytes.end());
    });
}

long double decodeElement(Scalar type, std::span<const std::byte> bytes) {
    return data::withType(type, [&](auto value) {
        std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
        return static_cast<long double>(value);
    });
}

} // namespace jcl::cli
