#include <jcl/plan/commands/AloneTime.h>

namespace jcl::plan {

AloneTime::AloneTime(const GridView& grid, const JobView& job, const Outcome& outcome)
    : _costs(grid.costs), _times(grid, job.work()), _afterWait(job.afterWait) {
    for (DeviceId device; device.value < outcome.deviceStats.size(); ++device.value) {
        if (const DeviceStats& stats = outcome.deviceStats[device.value]; stats.items > 0)
            _parts.emplace_back(device, stats.busySeconds);
        else
            _hadCompany = _hadCompany || grid.schedule.backlog(device).wasBusyAfter(job.submittedAt);
    }
    const auto sends = [](const DeviceStats& stats) { return stats.bytesOut > 0; };
    if (_parts.size() != 1 || std::ranges::any_of(outcome.deviceStats, sends))
        return; // the rest of its time may be due to having several devices
    const auto [device, seconds] = _parts.front();
    _inputBytes = static_cast<double>(outcome.deviceStats[device.value].bytesIn);
    _otherSeconds = outcome.elapsedSeconds - seconds - linkSeconds(device);
}

double AloneTime::linkSeconds(DeviceId device) const {
    return (_afterWait ? _costs.roundTrip(device) : 0) + _costs.transferSeconds(device, _inputBytes);
}

double AloneTime::on(DeviceId device) const {
    double running = 0;
    for (const auto& [other, seconds] : _parts) {
        const double predicted = _parts.size() > 1 ? _times.on(other) : _times.alone(other);
        const DeviceId like = _costs.modelOf(device) == _costs.modelOf(other) ? other : device;
        running += predicted > 0 ? seconds * _times.alone(like) / predicted : seconds;
    }
    // A job that added less time than it ran has run beside another device's, or has ended in a batch,
    // whose first job carries the time of all.
    return std::max({running + _otherSeconds + linkSeconds(device), _hadCompany ? running : 0, 1e-9});
}

} // namespace jcl::plan
