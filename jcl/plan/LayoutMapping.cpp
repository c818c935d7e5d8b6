#include <jcl/plan/LayoutMapping.h>

#include <jcl/plan/Footprint.h>

#include <cmath>

namespace jcl::plan {
namespace {

/// The bytes of all the job's steps in one plane of a linear pattern, as a first byte and a length.
std::pair<double, double> stretchOf(const AccessPattern& pattern, const NdRange& range) {
    const Position first = positionOf(pattern, range, 0);
    return {static_cast<double>(first), static_cast<double>(positionOf(pattern, range, range.steps()) - first)};
}

} // namespace

LayoutMapping::LayoutMapping(World& world, const Work& work) {
    std::pair<std::uint64_t, bool> best;
    for (const CallArgument& argument : work.call->arguments) {
        if (!isSliced(argument) || work.units == 1)
            continue;
        const BufferRecord::BufferLayout& bufferLayout = world.windows.buffer(argument.access.buffer).bufferLayout;
        if (!bufferLayout.layout)
            continue;
        const auto steps = static_cast<double>(bufferLayout.layout->_steps);
        const bool placed = argument.access.pattern.isLinear() && bufferLayout.bytesPerStep > 0;
        double first = 0;
        double length = steps;
        if (placed) {
            const auto [firstByte, bytes] = stretchOf(argument.access.pattern, work.range);
            first = (firstByte - bufferLayout.firstByte) / bufferLayout.bytesPerStep;
            length = bytes / bufferLayout.bytesPerStep;
        }
        const std::pair rank(bufferLayout.layout->_number, placed);
        if (rank > best && std::min(first + length, steps) - std::max(first, 0.0) > length / 2) {
            best = rank;
            _layout = bufferLayout.layout;
            _first = first;
            _length = length;
        }
    }
}

LayoutMapping::LayoutMapping(World& world, const Work& work, const Partition& partition, bool exact)
    : _layout(work.units > 1 ? std::make_shared<Layout>(world, work, partition, exact) : nullptr),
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

Partition LayoutMapping::keepOrMove(World& world, const EligibleDevices& eligible,
                                    const std::function<Partition(const Balancer&)>& propose) {
    const Work& work = eligible.work();
    Partition last = partition(work);
    double seconds = 0;
    for (const auto& [device, span] : last)
        seconds = std::max(seconds, world.costs.speed(work.key, device).secondsPerItem() *
                                        static_cast<double>(work.itemsOf(span)));
    if (!_layout->dueForReview(world, work, seconds, isPart()))
        return last;
    const Balancer balancer(world, eligible, _layout->speeds(world));
    Partition best = propose(balancer);
    if (!_layout->reviewed(world, best == last ? 0 : 1 - (balancer.seconds(best, true) / balancer.seconds(last, true))))
        return last;
    *this = LayoutMapping(world, work, best, true);
    return best;
}

void LayoutMapping::apply(World& world, const Work& work) const {
    if (work.units == 1)
        return;
    // Kernels with other groups can agree only on cuts that suit the largest.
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
        BufferRecord::BufferLayout& bufferLayout =
            world.windows.buffer(argument.access.buffer).bufferLayout = {_layout};
        if (_layout && argument.access.pattern.isLinear()) {
            const auto [firstByte, bytes] = stretchOf(argument.access.pattern, work.range);
            bufferLayout.bytesPerStep = bytes / _length;
            bufferLayout.firstByte = firstByte - (_first * bufferLayout.bytesPerStep);
        }
    }
}

} // namespace jcl::plan
