#include <jcl/plan/policy/SplitOutlook.h>

#include <jcl/plan/policy/RunTimes.h>

namespace jcl::plan {

SplitOutlook::SplitOutlook(const GridView& grid, const std::shared_ptr<const KernelCall>& call,
                           std::size_t unfinished) {
    const Work work(call, {call->signature->maxGroupSize});
    measuredSeconds = RunTimes(grid, work).least();
    queuedSeconds = static_cast<double>(std::max<std::size_t>(unfinished, 1) - 1) * measuredSeconds;
    isBusy = unfinished > 1 && (measuredSeconds == 0 || queuedSeconds > grid.options.tuning.leadSeconds);
    isOnOneDevice = grid.policies.loop.onlyDevice().has_value();
    hasSpread = grid.costs.history.devicesThatRan(work) > 1;
    awaitsNoTime = measuredSeconds > 0 || unfinished == 0;

    weighDevices(grid.members, call->range.items());
    const Tuning& tuning = grid.options.tuning;
    hasProvedLong = measuredSeconds >= std::min(tuning.briefSeconds, tuning.leastRounds / roundsPerSecond);
}

SplitOutlook::SplitOutlook(const GridView& grid, ProgramId program)
    : measuredSeconds(grid.costs.history.longestRun(program)) {
    weighDevices(grid.members, UINT64_MAX);
}

void SplitOutlook::weighDevices(const Members& members, std::uint64_t items) {
    constexpr double roundsPerPower = 0.25e9; // a core takes about a nanosecond for one
    double allPower = 0;
    double mostPower = 0;
    for (const DeviceId device : members.present()) {
        const double power = powerOf(members[device].info, items);
        if (power > mostPower)
            std::tie(mostPower, isOnCpu) = std::pair(power, members[device].info.type == DeviceType::Cpu);
        allPower += power;
        roundsPerSecond = roundsPerPower * mostPower;
        mostSaved = 1 - (mostPower / allPower);
    }
}

} // namespace jcl::plan
