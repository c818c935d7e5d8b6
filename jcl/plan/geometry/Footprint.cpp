#include <jcl/plan/geometry/Footprint.h>

#include <algorithm>
#include <span>

namespace jcl::plan {
namespace {

Interval clipped(Position begin, Position end, Interval bounds) {
    return {static_cast<std::uint64_t>(std::clamp<Position>(begin, bounds.begin, bounds.end)),
            static_cast<std::uint64_t>(std::clamp<Position>(end, bounds.begin, bounds.end))};
}

/// Adds [begin, end), folded into the period.
void addWrapped(Position begin, Position end, Interval period, std::vector<Interval>& bytes) {
    const Position size = period.size();
    if (size == 0)
        return;
    const Position first = period.begin + ((((begin - period.begin) % size) + size) % size);
    const Position last = first + (end - begin);
    bytes.push_back(clipped(first, last, period));
    bytes.push_back(clipped(period.begin, last - size, period));
}

StridedSet bytesOf(const BufferAccess& access, const NdRange& range, Interval steps, std::uint64_t before,
                   std::uint64_t after) {
    const AccessPattern& pattern = access.pattern;
    const Interval all{0, access.bufferBytes};
    if (steps.empty())
        return {};
    if (pattern.table)
        return pattern.table->bytesOf(steps);
    if (!pattern.isLinear())
        return access.view.empty() ? all : access.view;
    const Position begin = positionOf(pattern, range, steps.begin);
    const Position end = positionOf(pattern, range, steps.end);
    if (pattern.planeStride == 0 && !pattern.wrap)
        return clipped(begin - before, end + after, all);

    const auto inPlane = [&](std::uint64_t plane) {
        std::vector<Interval> bytes;
        const Position shift = static_cast<Position>(plane) * pattern.planeStride;
        if (pattern.wrap) {
            addWrapped(begin + shift - before, end + shift + after, planeOf(access, range, plane), bytes);
        } else {
            const Interval own = clipped(begin + shift, end + shift, planeOf(access, range, plane));
            bytes.push_back(
                clipped(static_cast<Position>(own.begin) - before, static_cast<Position>(own.end) + after, all));
        }
        return IntervalSet(std::move(bytes));
    };
    // Only planes near the buffer's ends are clipped, so all between two planes that look alike do too.
    std::vector<Strided> bytes;
    for (std::uint64_t low = 0, high = pattern.planes; low < high;) {
        const IntervalSet first = inPlane(low);
        const IntervalSet last = inPlane(high - 1);
        const std::uint64_t distance = (high - 1 - low) * pattern.planeStride;
        if (std::ranges::equal(first, last,
                               [&](Interval one, Interval other) {
                                   return other == Interval{one.begin + distance, one.end + distance};
                               }) &&
            (!first.empty() || low + 1 == high)) {
            for (const Interval row : first)
                bytes.emplace_back(row, pattern.planeStride, high - low);
            break;
        }
        const bool peelsFirst = first.size() < last.size();
        bytes.insert(bytes.end(), (peelsFirst ? first : last).begin(), (peelsFirst ? first : last).end());
        low += peelsFirst ? 1 : 0;
        high -= peelsFirst ? 0 : 1;
    }
    return StridedSet(bytes);
}

} // namespace

Position positionOf(const AccessPattern& pattern, const NdRange& range, std::uint64_t step) {
    const std::uint64_t index = pattern.kind == AccessPattern::Kind::PerGroup ? step / range.group[range.cut()]
                                                                              : step + range.offset[range.cut()];
    return (static_cast<Position>(index) * pattern.stride) + pattern.shift;
}

Interval planeOf(const BufferAccess& access, const NdRange& range, std::uint64_t plane) {
    const AccessPattern& pattern = access.pattern;
    const Interval all{0, access.bufferBytes};
    const Position stride = pattern.planeStride;
    if (stride == 0)
        return all;
    const Position first = pattern.wrap ? pattern.shift / stride * stride : positionOf(pattern, range, 0);
    const Position begin = std::max<Position>(first, 0) + (plane * stride);
    return clipped(begin, begin + stride, all);
}

StridedSet ownBytes(const BufferAccess& access, const NdRange& range, Interval steps) {
    if (access.pattern.reach)
        return bytesOf(access.pattern.reach->own, steps);
    return bytesOf(access, range, steps, 0, 0);
}

StridedSet neededBytes(const BufferAccess& access, const NdRange& range, Interval steps) {
    return access.mode == AccessMode::Overwrite ? StridedSet() : accessedBytes(access, range, steps);
}

StridedSet writtenBytes(const BufferAccess& access, const NdRange& range, Interval steps) {
    return access.writes() ? ownBytes(access, range, steps) : StridedSet();
}

StridedSet accessedBytes(const BufferAccess& access, const NdRange& range, Interval steps) {
    if (access.pattern.reach)
        return bytesOf(access.pattern.reach->touched, steps);
    return bytesOf(access, range, steps, access.pattern.haloBefore, access.pattern.haloAfter);
}

IntervalSet touchedBytes(const KernelCall& call, const NdRange& range, BufferId buffer, Interval steps,
                         std::uint64_t sparsePage) {
    IntervalSet touched;
    for (const CallArgument& argument : call.arguments) {
        if (argument.access.buffer != buffer)
            continue;
        if (call.source->asWritten()) // so that all views share one window
            return Interval{0, argument.access.bufferBytes};
        const StridedSet accessed = accessedBytes(argument.access, range, steps);
        touched = touched.united(sparsePage == 0 ? accessed.hull() : accessed.flat());
        for (const Band& stray :
             argument.access.pattern.reach ? std::span(argument.access.pattern.reach->strays) : std::span<const Band>())
            touched = touched.united(stray.edgeOf(steps));
    }
    if (!call.signature->splitObstacle.empty()) // nothing moves its pointers
        return Interval{0, touched.hull().end};
    if (sparsePage == 0 || touched.count() < 2)
        return touched.hull();
    std::vector<Interval> pages;
    for (const auto& [begin, end] : touched)
        pages.push_back(
            {begin - (begin % sparsePage), std::min(divideUp(end, sparsePage) * sparsePage, touched.hull().end)});
    return IntervalSet(std::move(pages));
}

bool firstToName(const KernelCall& call, const CallArgument& argument) {
    return argument.isBuffer() && &argument == &*std::ranges::find_if(call.arguments, [&](const CallArgument& other) {
               return other.access.buffer == argument.access.buffer;
           });
}

std::uint64_t workingCopyBytes(const KernelCall& call, const NdRange& range) {
    std::uint64_t bytes = 0;
    for (const CallArgument& argument : call.arguments) {
        if (argument.access.merging() != nullptr)
            bytes += touchedBytes(call, range, argument.access.buffer, {0, range.steps()}, 0).size();
    }
    return bytes;
}

std::string splitObstacle(const KernelCall& call) {
    if (!call.whyWhole.empty())
        return call.whyWhole;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        const CallArgument& argument = call.arguments[i];
        const AccessPattern& pattern = argument.access.pattern;
        if (const Merging* list = argument.access.merging();
            list != nullptr && list->way == Merging::Way::Appended &&
            call.arguments[list->counterArgument].access.merging() == nullptr)
            return "it appends through a counter that is declared: " + pattern.reach->whyMerged;
        if (!argument.isBuffer() || !argument.access.writes() || pattern.kind != AccessPattern::Kind::Whole ||
            argument.access.merging() != nullptr)
            continue;
        if (pattern.reach)
            return pattern.reach->obstacle;
        return "it may write all of '" + call.signature->parameters[i].name +
               (call.whyUnknown.empty() ? "'" : "': " + call.whyUnknown);
    }
    return call.signature->splitObstacle;
}

bool dependsOnOrder(const KernelCall& call, bool maySplit) {
    const auto& functions = call.source->traits.orderDependent;
    return (maySplit && (call.awaitsFootprints || (call.merges() && splitObstacle(call).empty()))) ||
           functions.contains(call.functionName()) || functions.contains("");
}

} // namespace jcl::plan
