#pragma once

#include <jcl/ElementType.h>
#include <jcl/Error.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace jcl::data {

/// The size of each dimension; the last varies fastest. Empty for a single number.
using Shape = std::vector<std::size_t>;

/// The type and shape of an array.
struct JCL_API Layout {
    Scalar type = Scalar::UInt8;
    Shape shape;

    /// Of a buffer. A vector's components, or a struct's bytes, are a second dimension.
    static Layout of(ElementType element, std::size_t count);

    bool operator==(const Layout&) const = default;

    /// The number of elements. Throws jcl::Error where the array could not be addressed.
    [[nodiscard]] std::size_t count() const;

    [[nodiscard]] std::size_t bytes() const;
    [[nodiscard]] ElementType elementType() const;

    /// Such as "float32 [1080, 1920]".
    [[nodiscard]] std::string text() const;
};

/// NumPy's name for a type, such as "float32".
JCL_API std::string_view typeName(Scalar type);

/// The bytes in one number of that type.
JCL_API std::size_t typeSize(Scalar type);

/// The type that NumPy calls `name`. Throws jcl::Error, listing the names, if there is none.
JCL_API Scalar typeNamed(std::string_view name);

} // namespace jcl::data
