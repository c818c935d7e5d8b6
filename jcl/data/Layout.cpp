#include <jcl/data/Layout.h>

#include <jcl/Error.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace jcl::data {
namespace {

struct NamedType {
    Scalar type;
    std::string_view name;
    std::size_t size;
};

constexpr std::array<NamedType, 11> types{{{Scalar::Int8, "int8", 1},
                                           {Scalar::Int16, "int16", 2},
                                           {Scalar::Int32, "int32", 4},
                                           {Scalar::Int64, "int64", 8},
                                           {Scalar::UInt8, "uint8", 1},
                                           {Scalar::UInt16, "uint16", 2},
                                           {Scalar::UInt32, "uint32", 4},
                                           {Scalar::UInt64, "uint64", 8},
                                           {Scalar::Half, "float16", 2},
                                           {Scalar::Float, "float32", 4},
                                           {Scalar::Double, "float64", 8}}};

const NamedType& describe(Scalar type) {
    const auto* found = std::ranges::find(types, type, &NamedType::type);
    if (found == types.end())
        throw ArgumentError("a data file holds numbers, not structs");
    return *found;
}

} // namespace

Layout Layout::of(ElementType element, std::size_t count) {
    const bool hasNumbers = element.scalar != Scalar::Opaque && element.size % typeSize(element.scalar) == 0;
    Layout layout{hasNumbers ? element.scalar : Scalar::UInt8, {count}};
    if (const std::size_t parts = element.size / typeSize(layout.type); parts != 1)
        layout.shape.push_back(parts);
    return layout;
}

std::size_t Layout::count() const {
    if (std::ranges::find(shape, 0U) != shape.end())
        return 0;
    const std::size_t most = PTRDIFF_MAX / typeSize(type);
    std::size_t product = 1;
    for (const std::size_t size : shape) {
        if (size > most / product)
            throw ArgumentError(text() + " is too large for any memory");
        product *= size;
    }
    return product;
}

std::size_t Layout::bytes() const {
    return count() * typeSize(type);
}

ElementType Layout::elementType() const {
    return {type, typeSize(type)};
}

std::string Layout::text() const {
    return fmt::format("{} [{}]", typeName(type), fmt::join(shape, ", "));
}

std::string_view typeName(Scalar type) {
    return describe(type).name;
}

std::size_t typeSize(Scalar type) {
    return describe(type).size;
}

Scalar typeNamed(std::string_view name) {
    std::vector<std::string_view> names;
    for (const NamedType& each : types) {
        if (each.name == name)
            return each.type;
        names.push_back(each.name);
    }
    throw ArgumentError(fmt::format("unknown type \"{}\"; the types are {}", name, fmt::join(names, ", ")));
}

} // namespace jcl::data
