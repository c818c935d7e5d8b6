#include <jcl/plan/policy/RunTimes.h>

#include <cmath>

namespace jcl::plan {

double powerOf(const DeviceInfo& device, std::uint64_t items) {
    const auto [lanes, slowness] = [&]() -> std::pair<double, double> {
        if (device.type == DeviceType::Cpu)
            return {4, 1};
        return device.type == DeviceType::Other ? std::pair(1.0, 100.0) : std::pair(128.0, 4.0);
    }();
    const double width = lanes * static_cast<double>(std::max<std::uint64_t>(device.computeUnits, 1));
    return std::min(static_cast<double>(items), width) / slowness;
}

RunTimes::RunTimes(const GridView& grid, const Work& work, const RunTimes* similar) : _times(grid.members.size()) {
    constexpr double historysError = 0.1; // the devices may be busier today
    Point point;
    double effort = 0; // seconds times power, of the device that has done best for its power
    for (DeviceId device; device.value < _times.size(); ++device.value) {
        Time& time = _times[device.value];
        if (const Speed speed = grid.costs.speed(work.key, device); speed.known()) {
            time = {speed.meanSecondsPerItem() * static_cast<double>(work.range.items()), speed.error()};
        } else if (const History::Track* track = grid.costs.history.find(work, device)) {
            if (point.empty())
                point = pointOf(work);
            time = {track->runs.familiar(point) ? track->runs.seconds(point) : 0, historysError};
        }
        const double own = time.seconds * powerOf(grid.members[device].info, work.range.items()) /
                           (similar != nullptr ? similar->_times[device.value].correction : 1);
        effort = effort == 0 || (own > 0 && own < effort) ? own : effort;
    }
    poolAlike(grid, work);
    for (DeviceId device; device.value < _times.size() && effort > 0; ++device.value) {
        Time& time = _times[device.value];
        const double guess = effort / powerOf(grid.members[device].info, work.range.items());
        const Speed speed = grid.costs.speed(work.key, device);
        const bool showsLaunch = speed.known() && speed.lastSeconds < grid.options.tuning.briefSeconds &&
                                 speed.lastItems < work.range.items();
        if (time.seconds > 0) // a brief part only proves that the device is not slower than it seemed
            time.correction = showsLaunch ? std::min(time.seconds / guess, 1.0) : time.seconds / guess;
        else
            time = {guess * (similar != nullptr ? similar->_times[device.value].correction : 1), historysError};
        if (grid.members[device].isPresent())
            _least = _least == 0 ? time.seconds : std::min(_least, time.seconds);
    }
    for (DeviceId device; device.value < _times.size(); ++device.value) {
        if (on(device) > grid.options.tuning.slowFactor * _least)
            _times[device.value].caution += 2 * grid.costs.speed(work.key, device).noise;
    }
}

/// Devices of one kind are assumed equally fast, unless their runs clearly differ. Otherwise a share that noise has
/// made too large would stay, since it costs too little for a review to notice.
void RunTimes::poolAlike(const GridView& grid, const Work& work) {
    std::map<std::pair<std::string_view, std::uint64_t>, std::vector<std::pair<double, DeviceId>>> kinds;
    for (DeviceId device; device.value < _times.size(); ++device.value) {
        if (const Member& member = grid.members[device]; member.isPresent() && on(device) > 0)
            kinds[{member.info.name, member.info.computeUnits}].emplace_back(on(device), device);
    }
    for (auto& [kind, times] : kinds) {
        std::ranges::sort(times);
        const double usual = times[(times.size() - 1) / 2].first;
        for (const auto& [seconds, device] : times) {
            const auto runs = static_cast<double>(grid.costs.speed(work.key, device).runs);
            if (std::max(seconds / usual, usual / seconds) < 1 + std::max(0.6 / std::sqrt(1 + runs), 0.08))
                _times[device.value].seconds = usual;
        }
    }
}

} // namespace jcl::plan
