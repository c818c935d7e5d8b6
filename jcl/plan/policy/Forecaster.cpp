#include <jcl/plan/policy/Forecaster.h>

namespace jcl::plan {

Forecaster::Forecaster(const GridView& grid, const JobView& job) : _grid(grid) {
    for (const Claim& claim : job.claims) {
        const BufferRecord& buffer = grid.windows.buffer(claim.buffer);
        await(buffer.host->lastWrite);
        for (const auto& [device, windows] : buffer.windows) {
            for (const Window* window : windows)
                await(window->bytes.overlaps(claim.bytes) ? window->lastWrite : InstructionId());
        }
    }
    if (job.serialQueue)
        await(grid.schedule.lastIn(*job.serialQueue));
}

void Forecaster::await(InstructionId writer) {
    if (!_grid.schedule.isPending(writer) || _grid.schedule.at(writer).kind != PendingInstruction::Kind::Launch)
        return;
    const DeviceId device = _grid.schedule.at(writer).location.device();
    if (const double seconds = waitOn(device, writer); seconds >= _inputSeconds)
        std::tie(_inputSeconds, _inputFrom) = std::pair(seconds, device);
}

double Forecaster::waitOn(DeviceId device, InstructionId last) const {
    return _grid.schedule.backlog(device).wait(_grid.clock.now, 1 + _grid.members[device].load.duty, last);
}

Forecaster::Estimate Forecaster::estimate(const PricedStrategy& priced, double reserved) const {
    const Tuning& tuning = _grid.options.tuning;
    const auto& [home, parts, unsplit] = priced.strategy;
    Estimate estimate{{.device = home, .running = priced.kernels}};
    double sharing = 0;
    for (const auto& [device, span] : parts) {
        estimate.queued = std::max(estimate.queued, waitOn(device) + reserved);
        const bool crosses = _inputFrom && _inputFrom != device;
        estimate.ready = std::max(estimate.ready, _inputSeconds + (crosses ? _grid.costs.roundTrip(device) : 0));
        // Clients take turns on a device, so this job and each other launch delay each other by the shorter one's time.
        const Load& load = _grid.members[device].load;
        sharing = std::max({sharing, load.duty * priced.kernels,
                            std::min(static_cast<double>(load.busy) * priced.kernels, load.seconds)});
    }
    const double free = std::max(estimate.queued, estimate.ready);
    estimate.waiting = free + sharing;
    estimate.harm = tuning.knockOn * sharing;
    estimate.follows = followed() == home;
    estimate.fetching = priced.first - priced.kernels;
    // The network is shared, so a transfer over it delays others even where this job has the time.
    const double hidden = priced.usesNetwork ? 0 : free - estimate.ready;
    estimate.moving =
        std::max(estimate.fetching - hidden, tuning.nuisance * estimate.fetching) + priced.gather +
        _grid.policies.loop.account.overrun(tuning, {_grid.costs.machineOf(home), parts.size()}, _grid.clock.busy);
    if (priced.burdens) // ending before that device is free would gain the program nothing
        estimate.waiting += waitOn(*priced.burdens);
    return estimate;
}

} // namespace jcl::plan
