#include <jcl/plan/Forecaster.h>

#include <jcl/plan/Traffic.h>

namespace jcl::plan {

/// A rough measure of how fast the device should be for the range, for a kernel that it has never run.
double Forecaster::powerOf(DeviceId device) const {
    const DeviceInfo& info = _world.members[device].info;
    const auto [lanes, slowness] = [&]() -> std::pair<double, double> {
        if (info.type == DeviceType::Cpu)
            return {4, 1};
        return info.type == DeviceType::Other ? std::pair(1.0, 100.0) : std::pair(128.0, 4.0);
    }();
    const double width = lanes * static_cast<double>(std::max<std::uint64_t>(info.computeUnits, 1));
    return std::min(static_cast<double>(_roster.work().range.items()), width) / slowness;
}

/// Where the kernel has never run, it guesses from the device where it has done best for its power.
std::vector<Forecaster::Prospect> Forecaster::runs() {
    constexpr double nominalSeconds = 0.005; // of a kernel that has run nowhere, on the most powerful device
    constexpr double batchedSeconds = 0.001; // below this, a wrong prediction would hold up reports
    if (_point.empty())
        _point = pointOf(_roster.work());
    std::vector<Prospect> all;
    all.reserve(_roster.devices().size());
    double effort = 0;
    double mostPower = 0;
    const auto add = [&](DeviceId device, bool building) {
        Prospect& prospect = all.emplace_back();
        prospect.device = device;
        prospect.building = building;
        const History::Track* track = _world.costs.history.find(_roster.work(), device);
        prospect.unknown = prospect.guessed = track == nullptr || !track->runs.knows(_point);
        mostPower = std::max(mostPower, powerOf(device));
        if (prospect.guessed)
            return;
        prospect.running = track->runs.seconds(_point);
        prospect.unknown = prospect.running < batchedSeconds && !track->runs.familiar(_point);
        const double own = prospect.running * powerOf(device);
        effort = effort == 0 ? own : std::min(effort, own);
    };
    for (const Candidate& candidate : _roster.suitable())
        add(candidate.device, false);
    for (const DeviceId device : _roster.building())
        add(device, true);
    for (Prospect& prospect : all) {
        if (prospect.guessed)
            prospect.running = (effort > 0 ? effort : nominalSeconds * mostPower) / powerOf(prospect.device);
    }
    return all;
}

Forecaster::Input Forecaster::input() const {
    Input last;
    const auto await = [&](InstructionId id) {
        if (!_world.schedule.inFlight(id) || _world.schedule.at(id).kind != Flight::Kind::Launch)
            return;
        const DeviceId device = _world.schedule.at(id).device;
        const double seconds = _world.schedule.backlog(device).wait(_world.now, stretchOn(device), id);
        if (seconds >= last.seconds)
            last = {seconds, device};
    };
    for (const Claim& claim : _task.claims) {
        const BufferRecord& buffer = _world.windows.buffer(claim.buffer);
        await(buffer.host->lastWrite);
        for (const auto& [device, windows] : buffer.windows) {
            for (const Window* window : windows)
                await(window->bytes.overlaps(claim.bytes) ? window->lastWrite : InstructionId());
        }
    }
    if (_task.turnOn)
        await(_world.lastInTurn[*_task.turnOn]);
    return last;
}

std::vector<Forecaster::Prospect> Forecaster::prospects(const Promises& promises, double waited) {
    constexpr double leastBuild = 0.05;
    constexpr double nuisance = 0.1; // the part of a hidden transfer that counts, since it takes the link and cores
    constexpr double knockOn = 4;    // another client's kernel that is delayed holds up all that it has behind it
    const CostModel& costs = _world.costs;
    const Work& work = _roster.work();
    const Input made = input();
    std::vector<Prospect> all = runs();
    for (Prospect& prospect : all) {
        const DeviceId device = prospect.device;
        const Member& member = _world.members[device];
        const Backlog& backlog = _world.schedule.backlog(device);
        const double own = backlog.wait(_world.now, stretchOn(device));
        prospect.queued = own + promises[device.value].seconds;
        prospect.blind = backlog.hasUnknown() || promises[device.value].unknown;
        prospect.follows = made.device == device && made.seconds >= own;
        prospect.ready =
            made.seconds + (made.device != device && made.device != hostDevice ? costs.roundTrip(device) : 0);

        // Nothing can take the job over, so with no history it waits for the kind of device that comes first.
        const auto before = [&](const Candidate& other) { return member.info.type < other.member->info.type; };
        if (prospect.building && !(prospect.guessed && std::ranges::all_of(_roster.suitable(), before)))
            prospect.queued += std::max(waited, leastBuild);

        const Traffic traffic(_world, work, device, work.all());
        const double bytes = traffic.wholeIn + traffic.slicedIn;
        prospect.fetching = bytes > 0 ? costs.transferSeconds(device, bytes) + (costs.roundTrip(device) / 2) : 0;
        const double free = std::max(prospect.queued, prospect.ready);
        prospect.moving = std::max(prospect.ready + prospect.fetching - free, nuisance * prospect.fetching) +
                          costs.transferSeconds(device, traffic.homeward) + costs.roundTrip(device);

        // Clients share a device in turns, so it and each of the others delay each other by the shorter one's length.
        const Load& load = member.load;
        prospect.harm = std::max(load.duty * prospect.running,
                                 std::min(static_cast<double>(load.busy) * prospect.running, load.seconds));
        prospect.waiting = free + prospect.harm;
        prospect.harm *= knockOn;
    }
    return all;
}

} // namespace jcl::plan
