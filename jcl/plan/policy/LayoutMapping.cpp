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

} // namespace

LayoutMapping::LayoutMapping(const GridView& grid, const Work& work) {
    std::pair<std::uint64_t, bool> best;
    for (const CallArgument& argument : work.call->arguments) {
        if (!isSliced(argument) || work.units == 1)
            continue;
        const BufferHints& hints = grid.policies.hints(argument.access.buffer);
        if (!hints.layout)
            continue;
        const auto steps = static_cast<double>(hints.layout->_steps);
        const bool placed = argument.access.pattern.isLinear() && hints.bytesPerStep > 0;
        double first = 0;
        double length = steps;
        if (placed) {
            const auto [firstByte, bytes] = stretchOf(argument.access.pattern, work.range);
            first = (firstByte - hints.firstByte) / hints.bytesPerStep;
            length = bytes / hints.bytesPerStep;
        }
        const std::pair rank(hints.layout->_number, placed);
        if (rank > best && std::min(first + length, steps) - std::max(first, 0.0) > length / 2) {
            best = rank;
            _layout = hints.layout;
            _first = first;
            _length = length;
        }
    }
}

LayoutMapping::LayoutMapping(const GridView& grid, PolicyState& state, const Work& work, const Partition& partition,
                             bool exact)
    : _layout(work.units > 1 ? std::make_shared<Layout>(grid, ++state.layouts, work, partition, exact) : nullptr),
      _length(static_cast<double>(work.range.steps())) {}

Partition LayoutMapping::partition(const Work& work) const {
    Partition partition;
    if (!_layout)
        return partition;
    const double unitsPerStep = static_cast<double>(work.range.steps()) / _length / static_cast<double>(work.unitSteps);
    partition.reserve(_layout->_parts.size());
    std::uint64_t begin = 0;
    for (const auto& [device, steps] : _layout->_parts) {
        const double units = std::round((static_cast<double>(steps.end) - _first) * unitsPerStep);
        const bool last = steps.end == _layout->_steps || static_cast<double>(steps.end) >= _first + _length;
        const std::uint64_t end =
            last ? work.units : std::min(static_cast<std::uint64_t>(std::max(units, 0.0)), work.units);
        if (end > begin)
            partition.push_back({device, {begin, end}});
        begin = std::max(begin, end);
    }
    return partition;
}

Partition LayoutMapping::keepOrMove(const GridView& grid, PolicyState& state, const JobView& job,
                                    const std::function<Partition(const Balancer&)>& propose) {
    const Work& work = job.work();
    Partition last = partition(work);
    double seconds = 0;
    for (const auto& [device, span] : last)
        seconds = std::max(seconds, grid.costs.speed(work.key, device).secondsPerItem() *
                                        static_cast<double>(work.itemsOf(span)));
    if (!_layout->dueForReview(grid, work, seconds, isPart()))
        return last;
    const Balancer balancer(grid, job, _layout->speeds(grid));
    Partition best = propose(balancer);
    if (!_layout->reviewed(grid, best == last ? 0 : 1 - (balancer.seconds(best, true) / balancer.seconds(last, true))))
        return last;
    *this = LayoutMapping(grid, state, work, best, true);
    return best;
}

void LayoutMapping::apply(PolicyState& state, const Work& work) const {
    if (work.units == 1)
        return;
    // Kernels with different work-groups can share only the cuts that suit the largest group.
    if (_layout && work.unitSteps > _layout->_unitSteps && _first == 0 && work.range.steps() == _layout->_steps &&
        !isPart() && work.units >= 32 * _layout->_parts.size()) {
        _layout->_parts = partition(work);
        for (Part& part : _layout->_parts)
            part.span = work.stepsOf(part.span);
        _layout->_unitSteps = work.unitSteps;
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
