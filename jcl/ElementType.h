#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace jcl {

/// OpenCL C's number types. `Opaque` is anything else, such as a struct. Archives store these values.
enum class Scalar : std::uint8_t {
    Opaque,
    Int8,
    UInt8,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Int64,
    UInt64,
    Half,
    Float,
    Double
};

/// The type of a value or of a buffer's elements, as far as it can be checked against a kernel.
struct ElementType {
    Scalar scalar = Scalar::Opaque; ///< What each component is.
    std::size_t size = 1;           ///< In bytes.

    /// Types are equal if both their scalars and their sizes are.
    bool operator==(const ElementType&) const = default;

    /// The description of `T`. `std::byte` is opaque, and a buffer of it suits any pointer.
    template <class T> static constexpr ElementType of() {
        static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>, "a device can only take plain data");
        if constexpr (std::is_enum_v<T> && !std::is_same_v<T, std::byte>)
            return of<std::underlying_type_t<T>>();
        else if constexpr (std::is_same_v<T, float>)
            return {Scalar::Float, sizeof(T)};
        else if constexpr (std::is_same_v<T, double>)
            return {Scalar::Double, sizeof(T)};
        else if constexpr (std::is_integral_v<T> && sizeof(T) == 1)
            return {std::is_signed_v<T> ? Scalar::Int8 : Scalar::UInt8, sizeof(T)};
        else if constexpr (std::is_integral_v<T> && sizeof(T) == 2)
            return {std::is_signed_v<T> ? Scalar::Int16 : Scalar::UInt16, sizeof(T)};
        else if constexpr (std::is_integral_v<T> && sizeof(T) == 4)
            return {std::is_signed_v<T> ? Scalar::Int32 : Scalar::UInt32, sizeof(T)};
        else if constexpr (std::is_integral_v<T> && sizeof(T) == 8)
            return {std::is_signed_v<T> ? Scalar::Int64 : Scalar::UInt64, sizeof(T)};
        else
            return {Scalar::Opaque, sizeof(T)};
    }
};

} // namespace jcl
