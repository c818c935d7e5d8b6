#include <jcl/api/Access.h>

#include <fmt/core.h>

namespace jcl {

using detail::Access;
using protocol::AccessMode;
using protocol::AccessPattern;

namespace {

AccessPattern patternOf(const Pattern& pattern) {
    return Access::pointer(pattern) ? Access::state(pattern).pattern : AccessPattern();
}

Argument declared(const AnyBuffer& buffer, AccessMode mode, const Pattern& pattern) {
    Access::state(buffer);
    return Access::make<Argument>(
        {.kind = Access::ArgumentState::Kind::Buffer, .buffer = buffer, .mode = mode, .pattern = patternOf(pattern)});
}

} // namespace

Pattern Pattern::halo(std::size_t count) const {
    return halo(count, count);
}

Pattern Pattern::halo(std::size_t before, std::size_t after) const {
    AccessPattern pattern = patternOf(*this);
    pattern.haloBefore = before;
    pattern.haloAfter = after;
    return Access::make<Pattern>({pattern});
}

Pattern Pattern::offset(std::ptrdiff_t count) const {
    AccessPattern pattern = patternOf(*this);
    if (__builtin_add_overflow(pattern.shift, count, &pattern.shift))
        throw ArgumentError("a pattern's offset is too large");
    return Access::make<Pattern>({pattern});
}

Pattern Pattern::clip() const {
    AccessPattern pattern = patternOf(*this);
    pattern.clip = true;
    return Access::make<Pattern>({pattern});
}

Pattern whole() {
    return {};
}

Pattern slice(std::size_t count) {
    return Access::make<Pattern>({{.kind = AccessPattern::Kind::Slice, .stride = count}});
}

Pattern perGroup(std::size_t count) {
    return Access::make<Pattern>({{.kind = AccessPattern::Kind::PerGroup, .stride = count}});
}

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
