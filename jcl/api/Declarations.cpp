#include <jcl/api/Declarations.h>

#include <jcl/Error.h>
#include <jcl/plan/Footprint.h>

#include <fmt/core.h>

namespace jcl::detail {

using protocol::AccessPattern;
using protocol::BufferAccess;

protocol::AccessPattern checkPattern(BufferAccess access, std::uint64_t elementSize, const protocol::NdRange& range) {
    AccessPattern& pattern = access.pattern;
    if (pattern.kind == AccessPattern::Kind::Whole || range.items() == 0)
        return {};
    constexpr std::uint64_t most = std::uint64_t{1} << 62;
    if (pattern.stride == 0 || pattern.stride > most / elementSize ||
        __builtin_mul_overflow(pattern.shift, elementSize, &pattern.shift))
        throw ArgumentError(
            fmt::format("its slices of {} elements are empty, or they or their offset too large", pattern.stride));
    pattern.stride *= elementSize;
    pattern.haloBefore = std::min(pattern.haloBefore, most / elementSize) * elementSize;
    pattern.haloAfter = std::min(pattern.haloAfter, most / elementSize) * elementSize;

    if (pattern.kind == AccessPattern::Kind::PerGroup && !range.hasGroup())
        throw ArgumentError("perGroup needs the job to have a group");
    if (access.writes() && pattern.haloBefore + pattern.haloAfter > 0)
        throw ArgumentError("it is written and has a halo, so its slices overlap: one part of the job would touch what "
                            "another writes. Read one buffer and write another");
    if (pattern.clip)
        return pattern;
    const auto element = [&](std::uint64_t step) { return plan::positionOf(pattern, range, step) / elementSize; };
    const std::uint64_t count = access.bufferBytes / elementSize;
    if (element(0) < 0)
        throw ArgumentError(
            fmt::format("its first slice begins at element {}, before the buffer; add clip if the kernel stays inside",
                        element(0)));
    const bool padded = range.hasGroup() && element(range.steps() - range.group[range.last()]) < count;
    if (element(range.steps()) > count && !padded)
        throw ArgumentError(fmt::format(
            "its slices reach to element {}, past the end of a buffer of {}; add clip if the kernel stays inside",
            element(range.steps()), count));
    return pattern;
}

bool partsCollide(const BufferAccess& first, const BufferAccess& second, const protocol::NdRange& range) {
    const protocol::Interval steps{0, range.steps()};
    if (range.items() == 0 || (!first.writes() && !second.writes()) ||
        !plan::accessedBytes(first, range, steps).overlaps(plan::accessedBytes(second, range, steps)))
        return false;
    const auto plain = [](const AccessPattern& pattern) {
        return pattern.kind != AccessPattern::Kind::Whole && pattern.haloBefore + pattern.haloAfter == 0;
    };
    if (!plain(first.pattern) || !plain(second.pattern))
        return true;
    // Both are linear in the group, so they agree everywhere if they do at two places.
    const std::uint64_t unit = range.hasGroup() ? range.group[range.last()] : 1;
    return plan::positionOf(first.pattern, range, 0) != plan::positionOf(second.pattern, range, 0) ||
           plan::positionOf(first.pattern, range, unit) != plan::positionOf(second.pattern, range, unit);
}

} // namespace jcl::detail
