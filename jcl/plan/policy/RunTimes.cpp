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
    const Tuning& tuning = grid.options.tuning;
    const auto items = static_cast<double>(work.range.items());
    Point point;
    for (DeviceId device; device.value < _times.size(); ++device.value) {
        Time& time = _times[device.value];
        if (const Speed speed = grid.costs.speed(work.key, device); speed.known()) {
            const auto both = grid.costs.interference(work.key, device).speeds(tuning, grid.clock.worked);
            time = {.seconds = (both ? both->inShare : speed.meanSecondsPerItem()) * items,
                    .error = speed.error(),
                    .interference = both ? both->inShare / both->alone : 1,
                    .showsLaunch = speed.lastSeconds < tuning.briefSeconds && speed.lastItems < work.range.items()};
        } else if (const History::Track* track = grid.costs.history.find(work, device)) {
            if (point.empty())
                point = pointOf(work);
            time.seconds = track->runs.familiar(point) ? track->runs.seconds(point) : 0;
        }
    }
    poolAlike(grid, work);
    guessTheRest(grid, work, similar);
    for (DeviceId device; device.value < _times.size(); ++device.value) {
        if (on(device) > tuning.slowFactor * _least)
            _times[device.value].caution += 2 * grid.costs.speed(work.key, device).noise;
    }
}

RunTimes::RunTimes(const GridView& grid, const Work& work, const Point& point) : _times(grid.members.size()) {
    for (DeviceId device; device.value < _times.size(); ++device.value) {
        if (const History::Track* track = grid.costs.history.find(work, device);
            track != nullptr && track->runs.knows(point))
            _times[device.value].seconds = track->runs.seconds(point);
    }
    guessTheRest(grid, work, nullptr);
    if (_least > 0)
        return;
    double mostPower = 0;
    for (const DeviceId device : grid.members.present())
        mostPower = std::max(mostPower, powerOf(grid.members[device].info, work.range.items()));
    _least = grid.options.tuning.nominalSeconds;
    for (DeviceId device; device.value < _times.size(); ++device.value)
        _times[device.value].seconds = _least * mostPower / powerOf(grid.members[device].info, work.range.items());
}

/// Scales from the device that has done best for its power. No device is expected to beat a more powerful one by
/// more than it did in the similar job, and a far one not to beat its own model at all.
void RunTimes::guessTheRest(const GridView& grid, const Work& work, const RunTimes* similar) {
    const auto powerOn = [&](DeviceId device) { return powerOf(grid.members[device].info, work.range.items()); };
    const auto correctionOn = [&](DeviceId device) {
        return similar != nullptr ? similar->_times[device.value].correction : 1;
    };
    double effort = 0; // seconds times power
    std::optional<DeviceId> strongest;
    for (DeviceId device; device.value < _times.size(); ++device.value) {
        if (on(device) == 0)
            continue;
        const double own = on(device) * powerOn(device) / correctionOn(device);
        effort = strongest ? std::min(effort, own) : own;
        strongest = strongest && powerOn(*strongest) >= powerOn(device) ? strongest : device;
    }
    for (DeviceId device; strongest && device.value < _times.size(); ++device.value) {
        Time& time = _times[device.value];
        const double guess = effort / powerOn(device);
        if (time.seconds > 0) { // a brief part only proves that the device is not slower than it seemed
            time.correction = time.showsLaunch ? std::min(time.seconds / guess, 1.0) : time.seconds / guess;
            time.guessed = false;
        } else {
            const double lead = similar != nullptr && similar->on(*strongest) > 0
                                    ? std::min(similar->on(device) / similar->on(*strongest), 1.0)
                                    : 1;
            const double least = powerOn(device) <= powerOn(*strongest) ? lead * on(*strongest) : 0;
            const bool isTwin = grid.costs.isFarTwin(device, *strongest);
            time.seconds = std::max(guess * correctionOn(device), isTwin ? on(*strongest) : least);
        }
        if (grid.members[device].isPresent())
            _least = _least == 0 ? alone(device) : std::min(_least, alone(device));
    }
}

/// Devices of one model are assumed equally fast, unless their runs clearly differ. Otherwise a share that noise has
/// made too large would stay, since it costs too little for a review to notice.
void RunTimes::poolAlike(const GridView& grid, const Work& work) {
    std::map<std::size_t, std::vector<std::pair<double, DeviceId>>> kinds;
    for (DeviceId device; device.value < _times.size(); ++device.value) {
        if (grid.members[device].isPresent() && on(device) > 0)
            kinds[grid.costs.modelOf(device)].emplace_back(on(device), device);
    }
    for (auto& [kind, times] : kinds) {
        std::ranges::sort(times);
        std::vector<double> telling; // a brief part overstates a device's time
        for (const auto& [seconds, device] : times) {
            if (!_times[device.value].showsLaunch)
                telling.push_back(seconds);
        }
        const double usual = telling.empty() ? times[(times.size() - 1) / 2].first : telling[(telling.size() - 1) / 2];
        for (const auto& [seconds, device] : times) {
            const Speed& speed = grid.costs.speed(work.key, device);
            const auto runs = static_cast<double>(speed.runs);
            const bool isUntried = // a first brief run mostly loads code
                speed.known() && speed.lastSeconds < grid.options.tuning.briefSeconds && runs < 4 && seconds > usual;
            if (isUntried || std::max(seconds / usual, usual / seconds) < 1 + std::max(0.6 / std::sqrt(1 + runs), 0.08))
                _times[device.value].seconds = usual;
        }
    }
}

} // namespace jcl::plan
