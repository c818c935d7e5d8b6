#include <jcl/plan/commands/AloneTime.h>

namespace jcl::plan {

AloneTime::AloneTime(const GridView& grid, const JobView& job, const Outcome& outcome, double& overhead)
    : _costs(grid.costs), _times(grid, job.work()), _afterWait(job.afterWait) {
    for (DeviceId device; device.value < outcome.deviceStats.size(); ++device.value) {
        if (const DeviceStats& stats = outcome.deviceStats[device.value]; stats.items > 0)
            _parts.emplace_back(device, stats.busySeconds);
    }
    const auto sends = [](const DeviceStats& stats) { return stats.bytesOut > 0; };
    const bool isWhole = _parts.size() == 1 && std::ranges::none_of(outcome.deviceStats, sends);
    double rest = outcome.elapsedSeconds;
    for (const auto& [device, seconds] : _parts)
        rest = std::min(rest, outcome.elapsedSeconds - seconds);
    if (isWhole) {
        _inputBytes = static_cast<double>(outcome.deviceStats[_parts.front().first.value].bytesIn);
        rest -= linkSeconds(_parts.front().first);
    }
    // A job that ends in a batch, or beside another device's, adds less time than it ran, and another adds more. So
    // only the sum since the last wait is overhead. That of a job that spread may be due to having several devices.
    const double before = overhead;
    overhead += isWhole ? rest : std::min(rest, 0.0);
    _otherSeconds = std::max(overhead, 0.0) - std::max(before, 0.0);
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
    return std::max(running + _otherSeconds + linkSeconds(device), 1e-9);
}

} // namespace jcl::plan
