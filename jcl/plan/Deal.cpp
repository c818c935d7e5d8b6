#include <jcl/plan/Deal.h>

#include <jcl/plan/Traffic.h>

#include <utility>

namespace jcl::plan {

Deal::Deal(World& world, Task& task, Roster& roster, Terms terms)
    : _world(world), _task(task), _roster(roster), _work(roster.work()), _chunks(world, _work, task),
      _dealer(_work.units, terms.fixed,
              !_work.call->source->traits.prints && roster.suitable().size() + roster.building().size() > 1,
              terms.homes),
      _considered(std::move(terms.benched)), _retried(std::move(terms.retried)) {}

void Deal::seat(const Candidate& candidate) {
    const DeviceId device = candidate.device;
    const CostModel& costs = _world.costs;
    const Traffic traffic(_world, _work, device, _work.all());
    const double bytesPerUnit =
        (traffic.resident ? 0 : std::max(traffic.slicedIn, traffic.out)) / static_cast<double>(_work.units);
    const double secondsPerItem = _retried.contains(device) ? 0 : costs.speed(_work.key, device).secondsPerItem();
    _dealer.join(candidate, secondsPerItem * _work.itemsPerUnit(),
                 {costs.roundTrip(device), costs.transferSeconds(device, traffic.wholeIn),
                  costs.transferSeconds(device, bytesPerUnit)});
    _bytesPerUnit[device] = bytesPerUnit;
    _considered.insert(device);
}

bool Deal::advance() {
    for (const Candidate& candidate : _roster.suitable()) {
        if (!_considered.contains(candidate.device) && _world.members[candidate.device].strayChunks == 0)
            seat(candidate);
    }
    if (!_dealer.hasDevices()) {
        for (const Candidate& candidate : _roster.suitable())
            seat(candidate);
    }
    for (;;) {
        while (auto chunk = _dealer.next(_world.now, !_roster.building().empty())) {
            if (chunk->tentative && !_chunks.mayTry(*_roster.find(chunk->device), chunk->span)) {
                _dealer.commitLast(chunk->device);
                chunk->tentative = false;
            }
            if (!start(*chunk))
                return false;
        }
        const auto straggler = _dealer.straggler();
        if (!straggler)
            break;
        if (straggler->from > _world.now) {
            _world.output.wakeBy(straggler->from);
            break;
        }
        dismiss(straggler->device);
    }
    return _dealer.done();
}

bool Deal::start(const Dealer::Chunk& chunk) {
    const Candidate& candidate = *_roster.find(chunk.device);
    // A device that is on trial may never get another chunk, so it is not given room for all.
    const bool everywhere = candidate.maxUnits == _work.units && !chunk.tentative;
    ChunkPlanner::Chunk planned{candidate, chunk.span, everywhere ? _work.all() : chunk.span, chunk.expectedSeconds,
                                chunk.tentative};
    if (chunk.tentative) // should it go astray, it may keep its device from giving up earlier results
        planned.homeFirst = std::exchange(_results[chunk.device], {});
    auto started = _chunks.start(planned);
    if (started && chunk.tentative)
        _tentative[started->launch] = {chunk.device, std::move(started->scratch)};
    else if (started)
        committed(chunk.span);
    return started.has_value();
}

void Deal::finished(InstructionId launch, const Flight& flight, double seconds) {
    if (const auto chunk = _tentative.extract(launch)) {
        _chunks.commit(flight.span, chunk.mapped().scratch);
        committed(flight.span);
    }
    _results[flight.device].push_back(flight.span);
    _dealer.finished(flight.device, flight.span, seconds, _world.now,
                     _world.costs.transferSeconds(flight.device, _bytesPerUnit[flight.device]));
}

void Deal::dismiss(DeviceId device) {
    _dealer.leave(device);
    std::erase_if(_tentative, [&](const auto& entry) {
        const auto& [launch, chunk] = entry;
        if (chunk.device != device)
            return false;
        if (_world.schedule.inFlight(launch))
            _world.schedule.abandon(launch);
        _chunks.stray(device, chunk.scratch);
        return true;
    });
}

void Deal::reseat(DeviceId device) {
    dismiss(device);
    _considered.erase(device);
}

void Deal::abandon() {
    while (!_tentative.empty())
        dismiss(_tentative.begin()->second.device);
}

void Deal::committed(Interval span) {
    if (!_committed.empty() && _committed.back().end == span.begin)
        _committed.back().end = span.end;
    else
        _committed.push_back(span);
    for (const auto& [reader, claim] : _homeward)
        _chunks.bringHome(span, reader, claim);
}

void Deal::sendHome(const Claim& claim, TaskId reader) {
    if (!_homeward.emplace(reader, claim).second)
        return;
    for (const Interval span : _committed)
        _chunks.bringHome(span, reader, claim);
}

} // namespace jcl::plan
