#include <jcl/plan/policy/LayoutMapping.h>

#include <jcl/plan/geometry/Footprint.h>

#include <cmath>

namespace jcl::plan {
namespace {

/// The bytes of all the job's steps in one plane of a linear pattern, as a first byte and a length.
std::pair<double, double> stretchOf(const AccessPattern& pattern, const NdRange& range) {
    const Position first = positionOf(pattern, range, 0);
    return {static_cast<double>(first), static_cast<double>(positionOf(pattern, range, range.steps()) - first)};
}

Partition inSteps(const Work& work, Partition parts) {
    for (Part& part : parts)
        part.span = work.stepsOf(part.span);
    return parts;
}

/// Cuts the work where the parts end. It begins at `first` and has `length`, in the steps in which those are given.
Partition cutLike(const Partition& parts, double first, double length, const Work& work) {
    const double unitsPerStep = static_cast<double>(work.range.steps()) / length / static_cast<double>(work.unitSteps);
    Partition partition;
    partition.reserve(parts.size());
    std::uint64_t begin = 0;
    for (const auto& [device, steps] : parts) {
        const double units = std::round((static_cast<double>(steps.end) - first) * unitsPerStep);
        const bool last = steps.end == parts.back().span.end || static_cast<double>(steps.end) >= first + length;
        const std::uint64_t end =
            last ? work.units : std::min(static_cast<std::uint64_t>(std::max(units, 0.0)), work.units);
        if (end > begin)
            partition.push_back({device, {begin, end}});
        begin = std::max(begin, end);
    }
    return partition;
}

} // namespace

LayoutMapping::LayoutMapping(const GridView& grid, const Work& work) {
    std::pair<std::uint64_t, bool> best;
    for (const CallArgument& argument : work.call->arguments) {
        if (!isSliced(argument) || work.units == 1)
            continue;
        const BufferHints& hints = grid.policies.hints(argument.access.buffer);
        if (!hints.layout)
            continue;
        const auto steps = static_cast<double>(hints.layout->steps);
        const bool placed = argument.access.pattern.isLinear() && hints.bytesPerStep > 0;
        double first = 0;
        double length = steps;
        if (placed) {
            const auto [firstByte, bytes] = stretchOf(argument.access.pattern, work.range);
            first = (firstByte - hints.firstByte) / hints.bytesPerStep;
            length = bytes / hints.bytesPerStep;
        }
        const std::pair rank(hints.layout->number, placed);
        if (rank > best && std::min(first + length, steps) - std::max(first, 0.0) > length / 2) {
            best = rank;
            _layout = hints.layout;
            _first = first;
            _length = length;
        }
    }
}

LayoutMapping::LayoutMapping(PolicyState& state, const Work& work, const Partition& partition, bool exact)
    : _length(static_cast<double>(work.range.steps())) {
    if (work.units > 1)
        _layout = std::make_shared<Layout>(Layout{++state.layouts, exact, work.call->balancing.dependsOnTiming(),
                                                  work.range.steps(), work.unitSteps, inSteps(work, partition)});
}

Partition LayoutMapping::partition(const Work& work) const {
    return _layout ? cutLike(_layout->parts, _first, _length, work) : Partition();
}

Partition partitionLike(const Work& model, const Partition& parts, const Work& work) {
    const auto steps = static_cast<double>(model.range.steps());
    for (const CallArgument& own : work.call->arguments) {
        for (const CallArgument& other : model.call->arguments) {
            if (!own.isBuffer() || own.access.buffer != other.access.buffer || !own.access.pattern.isLinear() ||
                !other.access.pattern.isLinear())
                continue;
            const auto [firstByte, bytes] = stretchOf(own.access.pattern, work.range);
            const auto [modelsFirstByte, modelsBytes] = stretchOf(other.access.pattern, model.range);
            if (bytes > 0 && modelsBytes > 0)
                return cutLike(inSteps(model, parts), (firstByte - modelsFirstByte) / modelsBytes * steps,
                               bytes / modelsBytes * steps, work);
        }
    }
    return cutLike(inSteps(model, parts), 0, steps, work);
}

void LayoutMapping::apply(PolicyState& state, const Work& work) const {
    if (work.units == 1)
        return;
    // Kernels with different work-groups can share only the cuts that suit the largest group.
    if (_layout && work.unitSteps > _layout->unitSteps && _first == 0 && work.range.steps() == _layout->steps &&
        !isPart() && work.units >= 32 * _layout->parts.size()) {
        _layout->parts = inSteps(work, partition(work));
        _layout->unitSteps = work.unitSteps;
    }
    for (const CallArgument& argument : work.call->arguments) {
        if (!isSliced(argument))
            continue;
        BufferHints& hints = state.edit(argument.access.buffer);
        hints.layout = _layout;
        hints.firstByte = hints.bytesPerStep = 0;
        if (_layout && argument.access.pattern.isLinear()) {
            const auto [firstByte, bytes] = stretchOf(argument.access.pattern, work.range);
            hints.bytesPerStep = bytes / _length;
            hints.firstByte = firstByte - (_first * hints.bytesPerStep);
        }
    }
}

} // namespace jcl::plan
