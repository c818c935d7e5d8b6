#include <jcl/plan/commands/DynamicRun.h>

#include <jcl/plan/policy/RunTimes.h>
#include <jcl/plan/policy/Traffic.h>

#include <ranges>
#include <utility>

namespace jcl::plan {

DynamicRun::DynamicRun(const GridView& grid, const JobView& job, Schedule& schedule, ChunkPlanner& chunks,
                       ChunkScheduler::Setup setup)
    : _grid(grid), _job(job), _schedule(schedule), _work(job.work()), _chunks(chunks),
      _scheduler(grid.options.tuning, _work.units, setup.fixed,
                 !_work.call->source->traits.prints && !_work.merges() &&
                     (job.suitable().size() + job.building().size() > 1 || _work.call->expectsDevices),
                 setup.initialParts),
      _considered(std::move(setup.excluded)), _retried(std::move(setup.retried)), _included(std::move(setup.included)),
      _startsAlone(setup.startsAlone), _expectsRead(setup.initialParts.empty() && !job.continuesWork(grid)) {
    for (const Part& part : setup.initialParts)
        _holders.insert(part.device);
}

void DynamicRun::addDevice(const Candidate& candidate) {
    const DeviceId device = candidate.device;
    const CostModel& costs = _grid.costs;
    const Traffic traffic(_grid, _work, device, _work.all());
    const double bytesPerUnit = (traffic.resident && (_holders.contains(device) || traffic.secondsOverNetwork() == 0)
                                     ? 0
                                     : std::max(traffic.slicedIn, traffic.out)) /
                                static_cast<double>(_work.units);
    const double secondsPerItem = _retried.contains(device) ? 0 : costs.speed(_work.key, device).secondsPerItem();
    // Its copies of the merged buffers can be made only after the chunks that write to those buffers themselves.
    const double waiting = _work.merges() && !_chunks.sharesBuffers() ? _scheduler.secondsPending(_grid.clock.now) : 0;
    _scheduler.join(candidate, secondsPerItem * _work.itemsPerUnit(),
                    {costs.roundTrip(device), waiting + costs.transferSeconds(device, traffic.wholeIn),
                     costs.transferSeconds(device, bytesPerUnit)});
    _bytesPerUnit[device] = bytesPerUnit;
    _considered.insert(device);
    if (++_added == 2) // so far the chunks have simply followed each other
        _chunks.shareBuffers();
}

bool DynamicRun::repays(DeviceId device, double secondsLeft) const {
    if (!_startsAlone || _included.contains(device) || _holders.contains(device))
        return true;
    const std::size_t devices = _scheduler.devices() + 1;
    const Interval share{0, divideUp(_work.units, devices)};
    const Traffic traffic(_grid, _work, device, share);
    double cost = traffic.secondsOverNetwork();
    if (_work.merges()) {
        const MergeCost merge(_grid, _work, device, share);
        cost = merge.own + traffic.seconds(merge.changedBytes + traffic.wholeIn + traffic.slicedIn);
    }
    if (!_grid.costs.isNear(device))
        cost += 2 * _grid.costs.roundTrip(device);
    return cost == 0 || secondsLeft / static_cast<double>(devices) > cost;
}

/// The input of one far device would keep the links to the others from being timed. They would then seem too slow to
/// join, or join too late to pass that input along.
bool DynamicRun::awaitsLinks() const {
    const CostModel& costs = _grid.costs;
    const auto isFar = [&](DeviceId device) { return _grid.members[device].isPresent() && !costs.isNear(device); };
    const auto isUntimed = [&](DeviceId device) { return isFar(device) && !costs.isLinkKnown(device); };
    return _startsAlone && _grid.clock.busy < _grid.options.tuning.stake * _scheduler.secondsLeft() &&
           costs.mayHaveFastLinks() && std::ranges::any_of(_job.devices(), isUntimed) &&
           std::ranges::count_if(_job.devices(), isFar) > 1 &&
           std::ranges::none_of(_bytesPerUnit | std::views::keys, isFar);
}

void DynamicRun::addDevices() {
    const auto isFree = [this](const Candidate& one) {
        return !_considered.contains(one.device) && one.member->orphanedChunks == 0;
    };
    const auto isGiven = [this](const Candidate& one) {
        return _included.contains(one.device) || _holders.contains(one.device);
    };
    if (_startsAlone && _added == 0 && std::ranges::none_of(_job.suitable(), isGiven)) {
        const auto distanceOf = [&](const Candidate& one) {
            return std::pair(!isFree(one), Traffic(_grid, _work, one.device, _work.all()).secondsOverNetwork());
        };
        const double nearest = distanceOf(std::ranges::min(_job.suitable(), {}, distanceOf)).second;
        addDevice(*std::ranges::min_element(_job.suitable(), {}, [&](const Candidate& one) {
            const Traffic traffic(_grid, _work, one.device, _work.all());
            const double seconds = traffic.secondsOverNetwork();
            return std::tuple(!isFree(one), !_grid.options.tuning.isAboutAsNear(seconds, nearest),
                              -powerOf(one.member->info, _work.range.items()), seconds,
                              traffic.wholeIn + traffic.slicedIn);
        }));
    }
    const bool holdsFar = awaitsLinks();
    const double secondsLeft = _scheduler.secondsLeft(); // those that join together share one broadcast
    for (const Candidate& candidate : _job.suitable()) {
        const bool mayJoin = !_job.isWhole() && (!holdsFar || _grid.costs.isNear(candidate.device));
        if (isFree(candidate) && (isGiven(candidate) || (mayJoin && repays(candidate.device, secondsLeft))))
            addDevice(candidate);
    }
    if (_scheduler.devices() == 0) {
        for (const Candidate& candidate :
             _job.suitable() | std::views::take(_job.isWhole() ? 1 : _job.suitable().size()))
            addDevice(candidate);
    }
}

bool DynamicRun::advance() {
    addDevices();
    for (;;) {
        const bool othersMayJoin =
            _work.call->awaitsFootprints || (!_job.isWhole() && (!_job.building().empty() || awaitsLinks()));
        while (auto chunk = _scheduler.next(_grid.clock.now, othersMayJoin)) {
            if (chunk->speculative &&
                (_job.isWhole() || _work.merges() || !_chunks.hasScratchFor(*_job.find(chunk->device), chunk->span))) {
                _scheduler.commitLast(chunk->device);
                chunk->speculative = false;
            }
            if (!start(*chunk))
                return false;
        }
        const auto straggler = _scheduler.straggler();
        if (!straggler)
            break;
        if (straggler->from > _grid.clock.now) {
            _schedule.wakeBy(straggler->from);
            break;
        }
        dismiss(straggler->device);
    }
    fetchAhead();
    return _scheduler.done();
}

/// An application that waits for the job before it reads would leave the links idle until then. No transfer begins that
/// would outlast the job, since the results may prove to be for the next one.
void DynamicRun::fetchAhead() {
    const double now = _grid.clock.now;
    for (; !_farResults.empty(); _farResults.pop_front()) {
        const auto [device, span] = _farResults.front();
        const double end =
            std::max(_fetchesEnd, now) + _grid.costs.transferSeconds(device, Traffic(_grid, _work, device, span).out);
        if (end > now + _scheduler.secondsPending(now) + _scheduler.secondsLeft())
            return;
        _chunks.fetchResults(span, _job.task);
        _fetchesEnd = end;
    }
}

bool DynamicRun::start(const ChunkScheduler::Chunk& chunk) {
    const Candidate& candidate = *_job.find(chunk.device);
    // A device that ends its build would wait for a chunk that runs on the merged buffers themselves.
    if (_work.merges() && chunk.expectedSeconds > _grid.options.tuning.longChunk &&
        (awaitsLinks() || std::ranges::any_of(_job.building(), [this](DeviceId device) {
             return repays(device, _scheduler.secondsLeft());
         })))
        _chunks.shareBuffers();
    // After a speculative chunk the device may never get another, so its windows do not cover the whole job.
    const bool everywhere = candidate.maxUnits == _work.units && !chunk.speculative;
    Chunk planned{candidate, chunk.span, everywhere ? _work.all() : chunk.span, chunk.expectedSeconds,
                  chunk.speculative};
    if (chunk.speculative) // if orphaned, the chunk could block the download of the device's earlier results
        planned.fetchFirst = std::exchange(_results[chunk.device], {});
    auto started = _chunks.start(planned);
    if (started && chunk.speculative)
        _speculative[started->launch] = {chunk.device, std::move(started->scratch)};
    else if (started)
        committed(chunk.span);
    return started.has_value();
}

void DynamicRun::finished(InstructionId launch, const PendingInstruction& pending, double seconds) {
    if (const auto chunk = _speculative.extract(launch)) {
        _chunks.commit(pending.span, chunk.mapped().scratch);
        committed(pending.span);
    }
    const DeviceId device = pending.location.device();
    _results[device].push_back(pending.span);
    if (_expectsRead && !_grid.costs.isNear(device))
        _farResults.push_back({device, pending.span});
    _scheduler.finished(device, pending.span, seconds, _grid.clock.now,
                        _grid.costs.transferSeconds(device, _bytesPerUnit[device]));
}

void DynamicRun::dismiss(DeviceId device) {
    _scheduler.leave(device);
    std::erase_if(_speculative, [&](const auto& entry) {
        const auto& [launch, chunk] = entry;
        if (chunk.device != device)
            return false;
        if (_schedule.isPending(launch))
            _schedule.abandon(launch);
        _chunks.orphan(device, chunk.scratch);
        return true;
    });
}

void DynamicRun::readmit(DeviceId device) {
    dismiss(device);
    _considered.erase(device);
}

void DynamicRun::abandon() {
    while (!_speculative.empty())
        dismiss(_speculative.begin()->second.device);
}

void DynamicRun::committed(Interval span) {
    if (!_committed.empty() && _committed.back().end == span.begin)
        _committed.back().end = span.end;
    else
        _committed.push_back(span);
    for (const auto& [reader, claim] : _awaitedReads)
        _chunks.fetchResults(span, reader, claim);
}

void DynamicRun::fetchToClient(const Claim& claim, TaskId reader) {
    if (!_awaitedReads.emplace(reader, claim).second)
        return;
    for (const Interval span : _committed)
        _chunks.fetchResults(span, reader, claim);
}

} // namespace jcl::plan
