#include <jcl/plan/Footprint.h>

#include <algorithm>

namespace jcl::plan {
namespace {

Interval bytesOf(const BufferAccess& access, const NdRange& range, Interval steps, std::uint64_t before,
                 std::uint64_t after) {
    if (steps.empty())
        return {};
    if (access.pattern.kind == AccessPattern::Kind::Whole)
        return {0, access.bufferBytes};
    const auto clipped = [&](Position position) {
        return static_cast<std::uint64_t>(std::clamp<Position>(position, 0, access.bufferBytes));
    };
    return {clipped(positionOf(access.pattern, range, steps.begin) - before),
            clipped(positionOf(access.pattern, range, steps.end) + after)};
}

} // namespace

Position positionOf(const AccessPattern& pattern, const NdRange& range, std::uint64_t step) {
    const std::uint64_t index = pattern.kind == AccessPattern::Kind::PerGroup ? step / range.group[range.last()]
                                                                              : step + range.offset[range.last()];
    return (static_cast<Position>(index) * pattern.stride) + pattern.shift;
}

Interval ownBytes(const BufferAccess& access, const NdRange& range, Interval steps) {
    return bytesOf(access, range, steps, 0, 0);
}

Interval neededBytes(const BufferAccess& access, const NdRange& range, Interval steps) {
    if (access.mode == AccessMode::Overwrite)
        return {};
    return bytesOf(access, range, steps, access.pattern.haloBefore, access.pattern.haloAfter);
}

Interval writtenBytes(const BufferAccess& access, const NdRange& range, Interval steps) {
    return access.writes() ? ownBytes(access, range, steps) : Interval();
}

Interval accessedBytes(const BufferAccess& access, const NdRange& range, Interval steps) {
    return neededBytes(access, range, steps).hull(writtenBytes(access, range, steps));
}

Interval touchedBytes(const KernelCall& call, const NdRange& range, BufferId buffer, Interval steps) {
    Interval hull;
    for (const CallArgument& argument : call.arguments) {
        if (argument.access.buffer == buffer)
            hull = hull.hull(accessedBytes(argument.access, range, steps));
    }
    if (!call.signature->splitObstacle.empty() && !hull.empty())
        hull.begin = 0; // nothing moves its pointers
    return hull;
}

bool firstToName(const KernelCall& call, const CallArgument& argument) {
    return argument.isBuffer() && &argument == &*std::ranges::find_if(call.arguments, [&](const CallArgument& other) {
               return other.access.buffer == argument.access.buffer;
           });
}

std::string splitObstacle(const KernelCall& call) {
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        const CallArgument& argument = call.arguments[i];
        if (argument.isBuffer() && argument.access.writes() &&
            argument.access.pattern.kind == AccessPattern::Kind::Whole)
            return "it may write all of '" + call.signature->parameters[i].name + "'";
    }
    return call.signature->splitObstacle;
}

} // namespace jcl::plan
