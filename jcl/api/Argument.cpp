#include <jcl/api/Access.h>

#include <fmt/core.h>

namespace jcl {

using detail::Access;
using protocol::AccessMode;

namespace {

Argument declared(const AnyBuffer& buffer, AccessMode mode, const Pattern& pattern) {
    Access::state(buffer);
    Access::ArgumentState state{.kind = Access::ArgumentState::Kind::Buffer, .buffer = buffer, .mode = mode};
    if (const auto& given = Access::pointer(pattern)) {
        state.pattern = given->pattern;
        state.ranges = given->ranges;
    }
    return Access::make<Argument>(std::move(state));
}

} // namespace

Argument::Argument(ElementType type, std::span<const std::byte> value)
    : Argument(Access::make<Argument>(
          {State::Kind::Value, type, {reinterpret_cast<const char*>(value.data()), value.size()}})) {
    if (value.empty() || value.size() != type.size)
        throw ArgumentError(fmt::format("a value has {} bytes, but its type has {}", value.size(), type.size));
}

Argument::Argument(const AnyBuffer& buffer)
    : Argument(Access::make<Argument>({.kind = State::Kind::BareBuffer, .buffer = buffer})) {
    Access::state(buffer);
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

Argument localBytes(std::size_t count, std::size_t size) {
    std::uint64_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes == 0)
        throw ArgumentError(fmt::format("local memory cannot have {} elements of {} bytes", count, size));
    return Access::make<Argument>({.kind = Access::ArgumentState::Kind::Local, .localBytes = bytes});
}

Argument literal(const std::string& text) {
    return Access::make<Argument>({.kind = Access::ArgumentState::Kind::Literal, .value = text});
}

} // namespace jcl
