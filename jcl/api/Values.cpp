#include <jcl/api/Values.h>

#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Scalars.h>
#include <jcl/source/TypeNames.h>

#include <Poco/StringTokenizer.h>
#include <fmt/format.h>

#include <charconv>
#include <cstring>

namespace jcl::detail {
namespace {

using protocol::isInteger;
using protocol::Parameter;

template <class Visitor> std::string withType(Scalar scalar, Visitor visitor) {
    return protocol::withType(scalar, "a number cannot be given for this type", visitor);
}

std::string parseNumber(Scalar scalar, std::string_view text) {
    return withType(scalar, [&](auto value) {
        auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        if (std::is_floating_point_v<decltype(value)> && error == std::errc::result_out_of_range &&
            std::abs(std::strtod(std::string(text).c_str(), nullptr)) < 1)
            error = {}; // too small for the type, so zero, as in C
        if (error != std::errc() || end != text.data() + text.size())
            throw ArgumentError(fmt::format("the type {} cannot hold '{}'", source::BuiltinType{scalar}.name(), text));
        return protocol::packed(value);
    });
}

std::string parseLiteral(const Parameter& parameter, const std::string& text) {
    const Poco::StringTokenizer numbers(text, ",", Poco::StringTokenizer::TOK_TRIM);
    if (parameter.scalar != Scalar::Opaque && numbers.count() != parameter.components)
        throw ArgumentError(fmt::format("it takes {} number{}, but was given {}", parameter.components,
                                        parameter.components == 1 ? "" : "s", numbers.count()));
    std::string bytes = parseNumber(parameter.scalar, numbers.count() > 0 ? numbers[0] : "");
    for (std::size_t i = 1; i < numbers.count(); ++i)
        bytes += parseNumber(parameter.scalar, numbers[i]);
    bytes.resize(parameter.size);
    return bytes;
}

} // namespace

std::string nameOf(ElementType type) {
    return type.scalar == Scalar::Opaque ? fmt::format("a {}-byte type", type.size)
                                         : source::BuiltinType{type.scalar}.name();
}

std::string textOf(ElementType type, const std::byte* element) {
    if (type.scalar == Scalar::Opaque || type.scalar == Scalar::Half)
        return fmt::format("the bytes {:02x}",
                           fmt::join(std::span(element, std::min<std::size_t>(type.size, 64)), " "));
    return withType(type.scalar, [&](auto value) {
        std::memcpy(&value, element, std::min(sizeof value, type.size));
        return fmt::format("{}", value);
    });
}

std::string valueFor(const Parameter& parameter, const Internals::ArgumentState& argument) {
    if (argument.kind == Internals::ArgumentState::Kind::Literal)
        return parseLiteral(parameter, argument.value);
    const ElementType given = argument.type;
    const bool scalar = parameter.components == 1;
    if (scalar && given.scalar != parameter.scalar && isInteger(given.scalar) && isInteger(parameter.scalar))
        return parseNumber(parameter.scalar, textOf(given, std::as_bytes(std::span(argument.value)).data()));
    const bool alike = given.scalar == Scalar::Opaque || parameter.scalar == Scalar::Opaque ||
                       (scalar && (given.scalar == parameter.scalar ||
                                   (parameter.scalar == Scalar::Half && given.scalar == Scalar::UInt16)));
    if (!alike)
        throw ArgumentError(fmt::format("it was given a value of type {}", nameOf(given)));
    if (parameter.size != 0 && parameter.size != given.size)
        throw ArgumentError(fmt::format("it takes {} bytes, but was given {}", parameter.size, given.size));
    return argument.value;
}

void checkElements(const Parameter& parameter, ElementType elements) {
    const std::uint64_t scalarSize = source::BuiltinType{parameter.scalar}.size();
    bool suits = elements == ElementType::of<std::byte>() || parameter.size == 0;
    if (parameter.scalar == Scalar::Opaque) // a struct may be given as its numbers
        suits = suits || elements.size == parameter.size ||
                (elements.scalar != Scalar::Opaque && parameter.size % elements.size == 0);
    else if (elements.scalar == Scalar::Opaque)
        suits = suits || elements.size % parameter.size == 0 ||
                (parameter.size % elements.size == 0 && elements.size % scalarSize == 0);
    else
        suits = suits || elements.scalar == parameter.scalar ||
                (isInteger(elements.scalar) && elements.size == scalarSize &&
                 (isInteger(parameter.scalar) || parameter.scalar == Scalar::Half));
    if (!suits)
        throw ArgumentError(fmt::format("it takes a buffer of {}, but was given one of {}",
                                        parameter.scalar == Scalar::Opaque
                                            ? nameOf({Scalar::Opaque, parameter.size})
                                            : source::BuiltinType{parameter.scalar, parameter.components}.name(),
                                        nameOf(elements)));
}

} // namespace jcl::detail
