#include <jcl/plan/commands/AloneTime.h>

namespace jcl::plan {

AloneTime::AloneTime(const GridView& grid, const Work& work, const Outcome& outcome, bool wasAwaited)
    : _costs(grid.costs), _times(grid, work), _wasAwaited(wasAwaited) {
    for (DeviceId device; device.value < outcome.deviceStats.size(); ++device.value) {
        if (const DeviceStats& stats = outcome.deviceStats[device.value]; stats.items > 0)
            _parts.emplace_back(device, stats.busySeconds);
    }
    const auto sends = [](const DeviceStats& stats) { return stats.bytesOut > 0; };
    if (_parts.size() != 1 || std::ranges::any_of(outcome.deviceStats, sends))
        return; // the rest of its time may be due to having several devices
    const auto [device, seconds] = _parts.front();
    _inputBytes = static_cast<double>(outcome.deviceStats[device.value].bytesIn);
    _otherSeconds = outcome.elapsedSeconds - seconds - linkSeconds(device);
}

double AloneTime::linkSeconds(DeviceId device) const {
    return _costs.roundTrip(device) + _costs.transferSeconds(device, _inputBytes);
}

double AloneTime::on(DeviceId device) const {
    double total = _wasAwaited ? std::max(_otherSeconds + linkSeconds(device), 0.0) : 0;
    for (const auto& [other, seconds] : _parts) {
        const double predicted = _parts.size() > 1 ? _times.on(other) : _times.alone(other);
        const DeviceId like = _costs.modelOf(device) == _costs.modelOf(other) ? other : device;
        total += predicted > 0 ? seconds * _times.alone(like) / predicted : seconds;
    }
    return total;
}

} // namespace jcl::plan
