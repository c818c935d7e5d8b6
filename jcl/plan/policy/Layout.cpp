#include <jcl/plan/policy/Layout.h>

#include <cmath>
#include <utility>

namespace jcl::plan {

Layout::Layout(const GridView& grid, std::uint64_t number, const Work& work, const Partition& partition, bool exact)
    : _number(number), _exact(exact), _measured(work.call->balancing.dependsOnTiming()), _steps(work.range.steps()),
      _unitSteps(work.unitSteps), _madeAt(grid.clock.worked), _reviewedAt(grid.clock.worked), _heaviest(work.key) {
    for (const auto& [device, span] : partition)
        _parts.push_back({device, work.stepsOf(span)});
}

bool Layout::dueForReview(const GridView& grid, const Work& work, double seconds, bool part) {
    constexpr double longestPeriod = 0.1; // seconds of work between two reviews
    _heaviestSeconds *= 0.99;             // that kernel may have run for the last time
    const double weight = part ? seconds / 4 : seconds;
    if ((work.key != _heaviest || part != _heaviestIsPart) && weight <= 1.5 * _heaviestSeconds)
        return false;
    _heaviestSeconds = weight;
    _heaviestIsPart = part;
    if (std::exchange(_heaviest, work.key) != work.key || _before.empty())
        startMeasuring(grid);
    // A young layout rests on few measurements.
    return grid.clock.worked - _reviewedAt > std::min(longestPeriod, _reviewedAt - _madeAt);
}

void Layout::startMeasuring(const GridView& grid) {
    for (const Part& part : _parts)
        _before[part.device] = grid.costs.speed(_heaviest, part.device);
    _beaten = false;
}

std::map<DeviceId, double> Layout::speeds(const GridView& grid) const {
    std::map<DeviceId, double> speeds;
    for (const auto& [device, before] : _before) {
        const Speed now = grid.costs.speed(_heaviest, device);
        if (now.allItems > before.allItems && now.allSeconds > before.allSeconds)
            speeds[device] = (now.allSeconds - before.allSeconds) / (now.allItems - before.allItems);
    }
    return speeds;
}

bool Layout::reviewed(const GridView& grid, double gain) {
    constexpr double leastGain = 0.02;
    _reviewedAt = grid.clock.worked;
    if (gain <= 0) {
        startMeasuring(grid);
        return false;
    }
    double standardError = 0;
    for (const auto& [device, before] : _before) {
        const Speed now = grid.costs.speed(_heaviest, device);
        standardError =
            std::max(standardError, now.noise / std::sqrt(now.runs > before.runs ? now.runs - before.runs : 1));
    }
    return std::exchange(_beaten, true) && gain > leastGain + (3 * standardError);
}

} // namespace jcl::plan
