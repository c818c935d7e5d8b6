#include <jcl/plan/policy/Forecaster.h>

#include <jcl/plan/policy/RunTimes.h>
#include <jcl/plan/policy/Traffic.h>

namespace jcl::plan {

std::vector<Forecaster::Estimate> Forecaster::runs() {
    const Tuning& tuning = _grid.options.tuning;
    const Work& work = _job.work();
    if (_point.empty())
        _point = pointOf(work);
    const RunTimes times(_grid, work, _point);
    std::vector<Estimate> all;
    all.reserve(_job.devices().size());
    double mostPower = 0;
    const auto add = [&](DeviceId device, bool building) {
        Estimate& estimate = all.emplace_back();
        estimate.device = device;
        estimate.building = building;
        estimate.running = times.on(device);
        estimate.guessed = times.isGuessed(device);
        // A job that is wrongly taken to be brief would hold up the reports of its batch.
        estimate.unknown = estimate.guessed || (estimate.running < tuning.briefSeconds &&
                                                !_grid.costs.history.find(work, device)->runs.familiar(_point));
        mostPower = std::max(mostPower, powerOf(_grid.members[device].info, work.range.items()));
    };
    for (const Candidate& candidate : _job.suitable())
        add(candidate.device, false);
    for (const DeviceId device : _job.building())
        add(device, true);
    for (Estimate& estimate : all) {
        if (estimate.running == 0)
            estimate.running =
                tuning.nominalSeconds * mostPower / powerOf(_grid.members[estimate.device].info, work.range.items());
    }
    return all;
}

Forecaster::Input Forecaster::input() const {
    Input last;
    const auto await = [&](InstructionId id) {
        if (!_grid.schedule.isPending(id) || _grid.schedule.at(id).kind != PendingInstruction::Kind::Launch)
            return;
        const DeviceId device = _grid.schedule.at(id).location.device();
        const double seconds = _grid.schedule.backlog(device).wait(_grid.clock.now, stretchOn(device), id);
        if (seconds >= last.seconds)
            last = {seconds, device};
    };
    for (const Claim& claim : _job.claims) {
        const BufferRecord& buffer = _grid.windows.buffer(claim.buffer);
        await(buffer.host->lastWrite);
        for (const auto& [device, windows] : buffer.windows) {
            for (const Window* window : windows)
                await(window->bytes.overlaps(claim.bytes) ? window->lastWrite : InstructionId());
        }
    }
    if (_job.serialQueue)
        await(_grid.schedule.lastIn(*_job.serialQueue));
    return last;
}

std::vector<Forecaster::Estimate> Forecaster::estimates(const Reservations& reservations, double waited) {
    const Tuning& tuning = _grid.options.tuning;
    const CostModel& costs = _grid.costs;
    const Work& work = _job.work();
    const Input made = input();
    std::vector<Estimate> all = runs();
    for (Estimate& estimate : all) {
        const DeviceId device = estimate.device;
        const Member& member = _grid.members[device];
        const Backlog& backlog = _grid.schedule.backlog(device);
        const double own = backlog.wait(_grid.clock.now, stretchOn(device));
        estimate.queued = own + reservations[device.value].seconds;
        estimate.blind = backlog.hasUnknown() || reservations[device.value].unknown;
        estimate.follows = made.device == device && made.seconds >= own;
        estimate.ready = made.seconds + (made.device && made.device != device ? costs.roundTrip(device) : 0);

        // A placed job cannot move, so with no history it waits for the build on the preferred type of device.
        const auto before = [&](const Candidate& other) { return member.info.type < other.member->info.type; };
        if (estimate.building && !(estimate.guessed && std::ranges::all_of(_job.suitable(), before)))
            estimate.queued += std::max(waited, tuning.buildToCome);

        const Traffic traffic(_grid, work, device, work.all());
        const double bytes = traffic.wholeIn + traffic.slicedIn;
        estimate.fetching = bytes > 0 ? traffic.seconds(bytes) + (costs.roundTrip(device) / 2) : 0;
        estimate.returning = traffic.secondsOverNetwork(traffic.out);
        if (const auto home = _grid.policies.loop.homeFor(work);
            home && costs.machineOf(*home) != costs.machineOf(device))
            estimate.returning = std::max(estimate.returning, costs.transferSeconds(*home, traffic.written));
        const double free = std::max(estimate.queued, estimate.ready);
        // The network is shared, so a transfer over it delays others even where this job has the time.
        estimate.moving = std::max({estimate.ready + estimate.fetching - free, tuning.nuisance * estimate.fetching,
                                    traffic.secondsOverNetwork(bytes)}) +
                          costs.transferSeconds(device, traffic.toClient) + costs.roundTrip(device);

        // Clients take turns on a device, so this job and each other launch delay each other by the shorter one's time.
        const Load& load = member.load;
        estimate.harm = std::max(load.duty * estimate.running,
                                 std::min(static_cast<double>(load.busy) * estimate.running, load.seconds));
        estimate.waiting = free + estimate.harm;
        estimate.harm *= _grid.options.tuning.knockOn;
    }
    return all;
}

} // namespace jcl::plan
