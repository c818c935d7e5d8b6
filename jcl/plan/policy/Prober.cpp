#include <jcl/plan/policy/Prober.h>

#include <jcl/plan/policy/Traffic.h>

namespace jcl::plan {
namespace {

constexpr std::uint64_t probeGrowth = 8; // from a probe that was too short to the next

} // namespace

bool Prober::stale(DeviceId device) const {
    const Speed speed = _grid.costs.speed(_work.key, device);
    const double age = _grid.clock.worked - speed.measuredAt;
    if (age < 1)
        return false;
    const Traffic traffic(_grid, _work, device,
                          {0, std::clamp<std::uint64_t>(speed.lastItems / _work.itemsOf({0, 1}), 1, _work.units)});
    const double fetching =
        _grid.costs.transferSeconds(device, traffic.wholeIn) + traffic.secondsOverNetwork(traffic.slicedIn);
    return age > 100 * (std::min(speed.lastSeconds, std::max(4 * _grid.options.tuning.tellingSeconds,
                                                             speed.secondsPerItem() * _work.itemsPerUnit())) +
                        fetching);
}

std::uint64_t Prober::sizeFor(const Candidate& candidate) const {
    const Speed speed = _grid.costs.speed(_work.key, candidate.device);
    if (!speed.known())
        return candidate.wave;
    constexpr double mostBytes = 64 << 20;
    const Traffic traffic(_grid, _work, candidate.device, {0, 1});
    const auto affordable = static_cast<std::uint64_t>(mostBytes / std::max({traffic.slicedIn, traffic.out, 1.0}));
    const std::uint64_t most = std::max(candidate.wave, std::min({candidate.maxUnits, _work.units / 4, affordable}));
    const std::uint64_t last = divideUp(speed.lastItems, _work.itemsOf({0, 1}));
    if (speed.lastSeconds < _grid.options.tuning.tellingSeconds && 2 * last <= most)
        return std::clamp(last * probeGrowth, candidate.wave, most);
    if (!stale(candidate.device))
        return 0;
    const double enough = 4 * _grid.options.tuning.tellingSeconds / (speed.secondsPerItem() * _work.itemsPerUnit());
    return std::max(candidate.wave, static_cast<std::uint64_t>(std::min(enough, static_cast<double>(most))));
}

std::optional<Probe> Prober::dueOn(const Candidate& candidate) const {
    if (_work.units == 1 || _work.call->source->traits.prints || _grid.members[candidate.device].orphanedChunks > 0)
        return std::nullopt;
    const std::uint64_t size = sizeFor(candidate);
    if (size == 0)
        return std::nullopt;
    const std::uint64_t first = (_work.units - size) / 2; // the edges of a range are often easier than the rest
    return Probe{candidate, {first, first + size}};
}

} // namespace jcl::plan
