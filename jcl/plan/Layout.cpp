#include <jcl/plan/Layout.h>

#include <jcl/plan/Footprint.h>

#include <cmath>
#include <utility>

namespace jcl::plan {

Layout::Layout(World& world, const Work& work, const Partition& partition, bool exact)
    : _number(++world.layouts), _exact(exact), _steps(work.range.steps()), _unitSteps(work.unitSteps),
      _madeAt(world.worked), _reviewedAt(world.worked), _heaviest(work.key) {
    for (const auto& [device, span] : partition)
        _parts.push_back({device, work.stepsOf(span)});
}

std::shared_ptr<Layout> Layout::of(World& world, const KernelCall& call) {
    std::shared_ptr<Layout> newest;
    for (const CallArgument& argument : call.arguments) {
        if (!isSliced(argument))
            continue;
        const std::shared_ptr<Layout>& layout = world.windows.buffer(argument.access.buffer).layout;
        if (layout && (!newest || layout->_number > newest->_number))
            newest = layout;
    }
    return newest;
}

Partition Layout::partitionFor(const Work& work) const {
    const long double unitsPerStep = static_cast<long double>(work.range.steps()) / _steps / work.unitSteps;
    Partition partition;
    partition.reserve(_parts.size());
    std::uint64_t begin = 0;
    for (const auto& [device, steps] : _parts) {
        const std::uint64_t end =
            steps.end == _steps ? work.units : static_cast<std::uint64_t>((steps.end * unitsPerStep) + 0.5L);
        if (end > begin)
            partition.push_back({device, {begin, end}});
        begin = end;
    }
    return partition;
}

void Layout::coarsen(const Work& work) {
    if (work.unitSteps <= _unitSteps || work.range.steps() != _steps || work.units < 32 * _parts.size())
        return;
    _parts = partitionFor(work);
    for (Part& part : _parts)
        part.span = work.stepsOf(part.span);
    _unitSteps = work.unitSteps;
}

bool Layout::dueForReview(const World& world, const Work& work, double seconds) {
    constexpr double longestPeriod = 0.1;
    _heaviestSeconds *= 0.99; // that kernel may have run for the last time
    if (work.key != _heaviest && seconds < 1.5 * _heaviestSeconds)
        return false;
    _heaviestSeconds = seconds;
    if (std::exchange(_heaviest, work.key) != work.key || _before.empty())
        startMeasuring(world);
    // A young layout rests on few measurements.
    return world.worked - _reviewedAt > std::min(longestPeriod, _reviewedAt - _madeAt);
}

void Layout::startMeasuring(const World& world) {
    for (const Part& part : _parts)
        _before[part.device] = world.costs.speed(_heaviest, part.device);
    _beaten = false;
}

std::map<DeviceId, double> Layout::speeds(const World& world) const {
    std::map<DeviceId, double> speeds;
    for (const auto& [device, before] : _before) {
        const Speed now = world.costs.speed(_heaviest, device);
        if (now.allItems > before.allItems && now.allSeconds > before.allSeconds)
            speeds[device] = (now.allSeconds - before.allSeconds) / (now.allItems - before.allItems);
    }
    return speeds;
}

bool Layout::reviewed(const World& world, double gain) {
    constexpr double leastGain = 0.02;
    _reviewedAt = world.worked;
    if (gain <= 0) {
        startMeasuring(world);
        return false;
    }
    double doubt = 0;
    for (const auto& [device, before] : _before) {
        const Speed now = world.costs.speed(_heaviest, device);
        doubt = std::max(doubt, now.noise / std::sqrt(now.runs > before.runs ? now.runs - before.runs : 1));
    }
    return std::exchange(_beaten, true) && gain > leastGain + (3 * doubt);
}

} // namespace jcl::plan
