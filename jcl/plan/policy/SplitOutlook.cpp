#include <jcl/plan/policy/SplitOutlook.h>

#include <jcl/plan/policy/RunTimes.h>

namespace jcl::plan {

SplitOutlook::SplitOutlook(const GridView& grid, const std::shared_ptr<const KernelCall>& call) {
    GroupLimits limits{call->signature->maxGroupSize};
    double bytes = 0;
    for (const CallArgument& argument : call->arguments)
        bytes += static_cast<double>(argument.access.bufferBytes);
    for (const DeviceId device : grid.members.present()) {
        const bool isNear = grid.costs.machineOf(device) == CostModel::clientsMachine;
        _devices.push_back({powerOf(grid.members[device].info, call->range.items()),
                            isNear ? 0 : grid.costs.transferSeconds(device, bytes)});
        limits.include(grid.members[device].info);
    }
    std::ranges::sort(_devices, {}, [](const Helper& one) { return std::pair(-one.power, one.networkSeconds); });
    _seconds = RunTimes(grid, Work(call, limits)).least();
}

double SplitOutlook::roundsPerSecond() const {
    constexpr double roundsPerPower = 0.25e9; // a core takes about a nanosecond for one
    return roundsPerPower * (_devices.empty() ? 1 : _devices.front().power);
}

double SplitOutlook::savedOf(double seconds) const {
    constexpr double leastWeight = 0.1; // of a device behind a slow link, since a loop may leave its data there
    double all = 0;
    for (const Helper& device : _devices) {
        const double network = all == 0 ? 0 : std::max(device.networkSeconds, _devices.front().networkSeconds);
        all += device.power * std::max(1 - (2 * network / seconds), leastWeight);
    }
    return all > 0 ? 1 - (_devices.front().power / all) : 0;
}

} // namespace jcl::plan
