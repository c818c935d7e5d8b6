#include <jcl/plan/policy/SplitOutlook.h>

#include <jcl/plan/policy/RunTimes.h>

namespace jcl::plan {

SplitOutlook::SplitOutlook(const GridView& grid, const std::shared_ptr<const KernelCall>& call,
                           std::size_t unfinished) {
    constexpr double roundsPerPower = 0.25e9; // a core takes about a nanosecond for one
    const Work work(call, {call->signature->maxGroupSize});
    measuredSeconds = RunTimes(grid, work).least();
    isBusy = unfinished > 1 && (measuredSeconds == 0 || static_cast<double>(unfinished - 1) * measuredSeconds >
                                                            grid.options.tuning.leadSeconds);
    isOnOneDevice = grid.policies.loop.onlyDevice().has_value();
    awaitsNoTime = measuredSeconds > 0 || unfinished == 0;

    double bytes = 0;
    for (const CallArgument& argument : call->arguments)
        bytes += static_cast<double>(argument.access.bufferBytes);
    double allPower = 0;
    double mostPower = 0;
    for (const DeviceId device : grid.members.present()) {
        const double power = powerOf(grid.members[device].info, call->range.items());
        const double seconds = grid.costs.isNear(device) ? 0 : grid.costs.transferSeconds(device, bytes);
        if (power > mostPower || (power == mostPower && seconds < secondsToBest))
            std::tie(mostPower, secondsToBest) = std::pair(power, seconds);
        allPower += power;
        roundsPerSecond = roundsPerPower * mostPower;
        mostSaved = 1 - (mostPower / allPower);
    }
}

} // namespace jcl::plan
