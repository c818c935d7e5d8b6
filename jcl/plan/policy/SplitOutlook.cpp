#include <jcl/plan/policy/SplitOutlook.h>

#include <jcl/plan/policy/RunTimes.h>

#include <span>

namespace jcl::plan {

SplitOutlook::SplitOutlook(const GridView& grid, const std::shared_ptr<const KernelCall>& call, std::size_t unfinished)
    : _tuning(&grid.options.tuning), _credit(grid.policies.loop.account.credit(*_tuning, grid.clock.busy)),
      _unfinished(unfinished) {
    GroupLimits limits{call->signature->maxGroupSize};
    for (const CallArgument& argument : call->arguments) {
        const auto bytes = static_cast<double>(argument.access.bufferBytes);
        _bytes += bytes;
        if (argument.isBuffer() && grid.policies.hints(argument.access.buffer).jobsSinceHostAccess > 0)
            _onDevices.emplace_back(argument.access.buffer, bytes);
    }
    for (const DeviceId device : grid.members.present()) {
        const bool isNear = grid.costs.machineOf(device) == CostModel::clientsMachine;
        _devices.push_back({powerOf(grid.members[device].info, call->range.items()),
                            isNear ? 0 : grid.costs.transferSeconds(device, _bytes)});
        limits.include(grid.members[device].info);
    }
    std::ranges::sort(_devices, {}, [](const Helper& one) { return std::pair(-one.power, one.networkSeconds); });
    const Work work(call, limits);
    _seconds = RunTimes(grid, work).least();
    _jobsToCome = grid.costs.history.jobsToCome(work);
}

double SplitOutlook::roundsPerSecond() const {
    constexpr double roundsPerPower = 0.25e9; // a core takes about a nanosecond for one
    return roundsPerPower * (_devices.empty() ? 1 : _devices.front().power);
}

double SplitOutlook::secondsToSpread() const {
    return _devices.size() < 2
               ? 0
               : std::ranges::min(std::span(_devices).subspan(1), {}, &Helper::networkSeconds).networkSeconds;
}

bool SplitOutlook::isBusy() const {
    return _unfinished > 1 && (_seconds == 0 || static_cast<double>(_unfinished - 1) * _seconds > _tuning->leadSeconds);
}

bool SplitOutlook::mayBet(std::size_t more) const {
    const std::uint64_t queued = _unfinished + more;
    if (_seconds == 0 || queued >= _tuning->longQueue)
        return true;
    const double certain = _seconds * static_cast<double>(std::max(1 + queued, _jobsToCome));
    return savedOf(std::numeric_limits<double>::infinity()) * (secondsToSpread() - certain) <= _credit;
}

double SplitOutlook::savedOf(double seconds, const std::set<BufferId>& spread) const {
    double moving = 1;
    for (const auto& [buffer, bytes] : _onDevices)
        moving -= spread.contains(buffer) ? bytes / _bytes : 0;
    double all = 0;
    double withNoNetwork = 0;
    for (const Helper& device : _devices) {
        const double network = all == 0 ? 0 : std::max(device.networkSeconds, _devices.front().networkSeconds);
        withNoNetwork += device.power;
        all += device.power * std::max(1 - (2 * moving * network / seconds), 0.0);
    }
    const auto savedWith = [this](double power) { return power > 0 ? 1 - (_devices.front().power / power) : 0; };
    return std::max(savedWith(all), std::min(savedWith(withNoNetwork), _tuning->leastSaving));
}

} // namespace jcl::plan
