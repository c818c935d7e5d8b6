#include <jcl/api/Internals.h>
#include <jcl/api/RangeSource.h>

#include <fmt/core.h>

namespace jcl {

using detail::Internals;
using protocol::AccessPattern;

namespace {

/// A copy of the pattern after `change(AccessPattern&)`. Throws for a `ranges` pattern, with `name` in the message.
template <class Change> Pattern changed(const Pattern& pattern, std::string_view name, Change change) {
    AccessPattern copy = Internals::pointer(pattern) ? Internals::state(pattern).pattern : AccessPattern();
    if (copy.kind == AccessPattern::Kind::Ranges)
        throw ArgumentError(fmt::format("a ranges pattern takes no {}: its function names all the elements", name));
    change(copy);
    return Internals::make<Pattern>({copy});
}

} // namespace

Pattern Pattern::halo(std::size_t count) const {
    return halo(count, count);
}

Pattern Pattern::halo(std::size_t before, std::size_t after) const {
    return changed(*this, "halo", [&](AccessPattern& pattern) {
        pattern.haloBefore = before;
        pattern.haloAfter = after;
    });
}

Pattern Pattern::wrap() const {
    return changed(*this, "wrap", [](AccessPattern& pattern) { pattern.wrap = true; });
}

Pattern Pattern::planes(std::size_t count, std::size_t stride) const {
    if (count == 0 || count > State::mostPlanes || stride == 0)
        throw ArgumentError(fmt::format("a pattern has 1 to {} planes of at least one element, not {} of {}",
                                        State::mostPlanes, count, stride));
    return changed(*this, "planes", [&](AccessPattern& pattern) {
        pattern.planes = count;
        pattern.planeStride = stride;
    });
}

Pattern Pattern::offset(std::ptrdiff_t count) const {
    return changed(*this, "offset", [&](AccessPattern& pattern) {
        if (__builtin_add_overflow(pattern.shift, count, &pattern.shift))
            throw ArgumentError("a pattern's offset is too large");
    });
}

Pattern Pattern::clip() const {
    State state = _state ? *_state : State();
    state.pattern.clip = true;
    return Internals::make<Pattern>(std::move(state));
}

Pattern whole() {
    return {};
}

Pattern slice(std::size_t count) {
    return Internals::make<Pattern>({{.kind = AccessPattern::Kind::Slice, .stride = count}});
}

Pattern perGroup(std::size_t count) {
    return Internals::make<Pattern>({{.kind = AccessPattern::Kind::PerGroup, .stride = count}});
}

Pattern ranges(std::function<std::vector<Range>(Range ids)> function) {
    if (!function)
        throw ArgumentError("a ranges pattern needs a function");
    return Internals::make<Pattern>(
        {{.kind = AccessPattern::Kind::Ranges}, std::make_shared<detail::RangeSource>(std::move(function))});
}

} // namespace jcl
