#include <jcl/api/Internals.h>
#include <jcl/api/Values.h>
#include <jcl/source/Tokens.h>

#include <fmt/core.h>

namespace jcl {

using detail::Internals;
using protocol::AccessMode;

namespace {

Argument declared(const AnyBuffer& buffer, AccessMode mode, const Pattern& pattern) {
    Internals::state(buffer);
    Internals::ArgumentState state{.kind = Internals::ArgumentState::Kind::Buffer, .buffer = buffer, .mode = mode};
    if (const auto& given = Internals::pointer(pattern)) {
        state.pattern = given->pattern;
        state.ranges = given->ranges;
    }
    return Internals::make<Argument>(std::move(state));
}

Argument accumulating(const Argument& object) {
    Internals::ArgumentState state = Internals::state(object);
    state.accumulates = true;
    return Internals::make<Argument>(std::move(state));
}

} // namespace

Argument::Argument(ElementType type, std::span<const std::byte> value)
    : Argument(Internals::make<Argument>(
          {State::Kind::Value, type, {reinterpret_cast<const char*>(value.data()), value.size()}})) {
    if (value.empty() || value.size() != type.size)
        throw ArgumentError(fmt::format("a value has {} bytes, but its type has {}", value.size(), type.size));
}

Argument::Argument(const AnyBuffer& buffer)
    : Argument(Internals::make<Argument>({.kind = State::Kind::BareBuffer, .buffer = buffer})) {
    Internals::state(buffer);
}

Argument in(const AnyBuffer& buffer, const Pattern& pattern) {
    return declared(buffer, AccessMode::In, pattern);
}

Argument out(const AnyBuffer& buffer, const Pattern& pattern) {
    return declared(buffer, AccessMode::Out, pattern);
}

Argument inOut(const AnyBuffer& buffer, const Pattern& pattern) {
    return declared(buffer, AccessMode::InOut, pattern);
}

Argument overwrite(const AnyBuffer& buffer, const Pattern& pattern) {
    return declared(buffer, AccessMode::Overwrite, pattern);
}

Argument reduce(const AnyBuffer& buffer, Operator op) {
    Internals::state(buffer);
    if (op > Operator::ArgMax)
        throw ArgumentError(fmt::format("there is no operator {}", static_cast<int>(op)));
    return Internals::make<Argument>({.kind = Internals::ArgumentState::Kind::Object, .buffer = buffer, .op = op});
}

Argument reduce(const AnyBuffer& buffer, const std::string& function, const Argument& identity) {
    using Kind = Internals::ArgumentState::Kind;
    constexpr std::size_t mostBytes = 1024; // work-items hold several
    const ElementType elements = buffer.elementType();
    const Internals::ArgumentState& given = Internals::state(identity);
    if (const auto words = source::tokenize(function);
        words.size() != 1 || !words[0].isWord() || words[0].text != function)
        throw ArgumentError(fmt::format("'{}' is not the name of a function", function));
    const bool number = given.kind == Kind::Literal || given.type.scalar != Scalar::Opaque;
    if (given.kind != Kind::Value && given.kind != Kind::Literal)
        throw ArgumentError(fmt::format("the identity of '{}' must be a value", function));
    if (number && elements.scalar == Scalar::Opaque)
        throw ArgumentError(
            fmt::format("the identity of '{}' is a number, and its buffer holds none; give a struct", function));
    std::string bytes = given.value;
    try {
        if (number) // it takes the buffer's type, as it would a parameter's
            bytes = detail::valueFor({{}, {}, {}, elements.scalar, 1, elements.size}, given);
    } catch (const ArgumentError& error) {
        throw ArgumentError(fmt::format("the identity of '{}' must suit a buffer of {}: {}", function,
                                        detail::nameOf(elements), error.what()));
    }
    if (bytes.size() > mostBytes)
        throw ArgumentError(fmt::format("the identity of '{}' has {} bytes, and a slot may have {}", function,
                                        bytes.size(), mostBytes));
    Internals::ArgumentState state{.kind = Kind::Object, .buffer = buffer};
    state.value = std::move(bytes);
    state.function = function;
    return Internals::make<Argument>(std::move(state));
}

Argument accumulate(const AnyBuffer& buffer, Operator op) {
    if (op == Operator::ArgMin || op == Operator::ArgMax)
        throw ArgumentError("ArgMin and ArgMax cannot accumulate, since the buffer has no values to compare with");
    return accumulating(reduce(buffer, op));
}

Argument accumulate(const AnyBuffer& buffer, const std::string& function, const Argument& identity) {
    return accumulating(reduce(buffer, function, identity));
}

Argument localBytes(std::size_t count, std::size_t size) {
    std::uint64_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes == 0)
        throw ArgumentError(fmt::format("local memory cannot have {} elements of {} bytes", count, size));
    return Internals::make<Argument>({.kind = Internals::ArgumentState::Kind::Local, .localBytes = bytes});
}

Argument literal(const std::string& text) {
    return Internals::make<Argument>({.kind = Internals::ArgumentState::Kind::Literal, .value = text});
}

} // namespace jcl
