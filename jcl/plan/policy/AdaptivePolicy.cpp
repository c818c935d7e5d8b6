#include <jcl/plan/policy/AdaptivePolicy.h>

#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/policy/Forecaster.h>
#include <jcl/plan/policy/StrategySearch.h>
#include <jcl/plan/policy/Traffic.h>

namespace jcl::plan {

AdaptivePolicy::Decision AdaptivePolicy::decide() {
    const std::vector<Candidate>& suitable = _job.suitable();
    const bool alone = suitable.size() + _job.building().size() == 1;
    const Speed speed = speedOn(suitable.front().device);
    const bool staysAlone = _work.call->expectsDevices ? speed.runs > 0 : speed.known();
    if (alone && (staysAlone || !suitable.front().isWorthChunks(_work)))
        return {{{suitable.front().device, _work.all()}}};
    if (!alone && farAhead())
        return {};
    if (const double until = awaitsNearerUntil(); until > _grid.clock.now)
        return {.askAt = until};

    _last = _mapping.partition(_work);
    if (std::ranges::any_of(_last, [&](const Part& part) { return _job.find(part.device) == nullptr; }))
        _last.clear();
    _state.loop.review(_grid, _state, _job, _mapping);
    const Partition planned = _state.loop.partitionFor(_job, _mapping);
    if ((planned.size() != 1 || !speedOn(planned.front().device).known()) &&
        std::ranges::none_of(suitable, [&](const Candidate& one) { return speedOn(one.device).runs > 0; }))
        return whileUnknown();
    const bool wouldQueue = // while another device may be free
        planned.size() == 1 && _grid.schedule.backlog(planned.front().device).launches() > 0 && !iterates() &&
        Forecaster(_grid, _job).isIndependent();
    Decision decision = carryOut(planned.empty() || wouldQueue ? earliestFinish() : planned);
    if (!planned.empty())
        decision.prefetch = _state.loop.prefetcher.next(_grid, _job, _unaffordable, _state.loop.account);
    return decision;
}

/// A device that is still building is waited for, but no longer than the data would take to reach the others.
double AdaptivePolicy::awaitsNearerUntil() const {
    if (_job.building().empty())
        return 0;
    const auto secondsTo = [this](DeviceId device) {
        return Traffic(_grid, _work, device, _work.all()).secondsOverNetwork();
    };
    const auto suitables = [&](const Candidate& candidate) { return secondsTo(candidate.device); };
    return _job.submittedAt + suitables(std::ranges::min(_job.suitable(), {}, suitables)) -
           secondsTo(std::ranges::min(_job.building(), {}, secondsTo));
}

/// Speeds from the history only seed dynamic scheduling, since the devices may be busier or slower today.
AdaptivePolicy::Decision AdaptivePolicy::whileUnknown() const {
    // The job before may tell the speeds, and a chunk that waits for input would seem slow.
    if (!Forecaster(_grid, _job).isIndependent())
        return {};
    return {.setup = ChunkScheduler::Setup{.initialParts = initialParts(), .startsAlone = true}};
}

/// More steps will likely follow a job with halos or a reduction, and should find their data in one piece. It is spread
/// over the devices that it reaches about as fast as the nearest.
Partition AdaptivePolicy::initialParts() const {
    const auto hasHalo = [](const CallArgument& argument) { return argument.access.pattern.hasHalo(); };
    if (iterates() && !_last.empty())
        return _last;
    if (!_work.call->reduces() && std::ranges::none_of(_work.call->arguments, hasHalo))
        return {};
    std::vector<Weight> weights;
    std::map<DeviceId, double> distances;
    double nearest = std::numeric_limits<double>::infinity();
    for (const DeviceId device : _job.devices()) {
        if (_job.find(device) == nullptr && std::ranges::count(_job.building(), device) == 0)
            continue;
        weights.push_back({device, static_cast<double>(_grid.members[device].info.computeUnits)});
        nearest =
            std::min(nearest, distances[device] = Traffic(_grid, _work, device, _work.all()).secondsOverNetwork());
    }
    std::erase_if(weights, [&](const Weight& weight) {
        return !_grid.options.tuning.isAboutAsNear(distances[weight.device], nearest);
    });
    if (std::ranges::all_of(weights, [this](const Weight& weight) { return speedOn(weight.device).known(); })) {
        for (Weight& weight : weights)
            weight.weight = 1 / speedOn(weight.device).secondsPerItem();
    }
    return partitionBy(weights, _work.units, false);
}

Partition AdaptivePolicy::earliestFinish() const {
    const double margin = _grid.options.tuning.margin;
    const Forecaster forecaster(_grid, _job);
    const auto cost = [&](const PricedStrategy& priced) {
        const double handicap = (priced.splits() ? margin : 0) - (priced.strategy.parts == _last ? margin : 0);
        return forecaster.estimate(priced).cost() + (handicap * priced.seconds(1));
    };
    StrategySearch search(_grid, _job, {}, cost);
    if (!_last.empty() && std::ranges::all_of(_last, [&](const Part& part) { return speedOn(part.device).known(); }))
        search.price({_last.front().device, _last});
    return std::ranges::min_element(search.search(), {}, cost)->strategy.parts;
}

AdaptivePolicy::Decision AdaptivePolicy::carryOut(const Partition& partition) {
    if (partition.size() == _job.suitable().size() && iterates())
        return {partition};
    const Prober prober(_grid, _work);
    ChunkScheduler::Setup setup{.startsAlone = true};
    std::set<DeviceId> idle;
    for (const Candidate& candidate : _job.suitable()) {
        const DeviceId device = candidate.device;
        if (std::ranges::count(partition, device, &Part::device) != 0) {
            setup.included.insert(device);
            continue;
        }
        idle.insert(device);
        if (speedOn(device).known())
            (partition.size() > 1 && prober.stale(device) ? setup.retried : setup.excluded).insert(device);
    }
    if (_job.suitable().size() + _job.building().size() - setup.excluded.size() == 1 || iterates() ||
        !_job.mayRunDynamically(_grid) || !worthScheduling(partition)) {
        if (secondsOf(partition) <= _grid.options.tuning.shortestProbed) // the rest of its loop may be longer
            std::erase_if(idle, [this](DeviceId device) { return !_state.loop.isPromising(device, _work); });
        return {partition, {}, probesOf(idle)};
    }
    if (_work.call->reduces() || Traffic(_grid, _work, partition.front().device, partition.front().span).resident)
        setup.initialParts = partition;
    // A far device that would not repay its transfers in one job may still be worth it for the loop.
    std::erase_if(idle, [&](DeviceId device) {
        return !setup.excluded.contains(device) &&
               (speedOn(device).known() || !_state.loop.homeFor(_work) || _grid.costs.isNear(device));
    });
    return {{}, setup, probesOf(idle)};
}

double AdaptivePolicy::secondsOf(const Partition& partition) const {
    double seconds = 0;
    for (const auto& [device, span] : partition)
        seconds = std::max(seconds, speedOn(device).secondsPerItem() * static_cast<double>(_work.itemsOf(span)));
    return seconds;
}

/// Whether dynamic scheduling beats the partition: the job is long, and moving its data would cost little.
bool AdaptivePolicy::worthScheduling(const Partition& partition) const {
    double time = secondsOf(partition);
    for (const auto& [device, span] : partition)
        time = std::max(time, _grid.costs.transferSeconds(device, Traffic(_grid, _work, device, span).slicedIn));
    if (time < _grid.options.tuning.shortestDynamic || _work.units < 16 * partition.size())
        return false;
    return std::ranges::all_of(partition, [&](const Part& part) {
        // Input that no job has changed may be copied: it then lies on both devices for the next time.
        std::uint64_t changed = 0;
        for (const CallArgument& argument : _work.call->arguments) {
            if (isSliced(argument))
                changed +=
                    _grid.windows.missingBytes(argument.access.buffer, Location::client(),
                                               neededBytes(argument.access, _work.range, _work.stepsOf(part.span)));
        }
        const CostModel& costs = _grid.costs;
        return costs.transferSeconds(part.device, 2 * static_cast<double>(changed)) +
                   (2 * costs.roundTrip(part.device)) <
               _grid.options.tuning.dynamicMoving * time;
    });
}

/// Outside a loop each job sends its data anew, which may cost the client more than any speed could save.
bool AdaptivePolicy::mayGainFrom(DeviceId far) const {
    if (_state.loop.homeFor(_work))
        return _state.loop.wantsTime(_work, far);
    return _grid.options.tuning.nuisance * Traffic(_grid, _work, far, _work.all()).secondsOverNetwork() <=
           RunTimes(_grid, _work).least();
}

/// Later jobs wait while a probe's input crosses the network, so the account pays for that.
std::vector<Probe> AdaptivePolicy::probesOf(const std::set<DeviceId>& idle) {
    std::vector<Probe> probes;
    Account& account = _state.loop.account;
    for (const DeviceId device : idle) {
        // A promising device may never be idle, since it may run the loop's other kernels already.
        const bool isUrgent = _state.loop.isPromising(device, _work) && !speedOn(device).known();
        const auto probe = isUrgent || _grid.schedule.backlog(device).launches() == 0
                               ? Prober(_grid, _work).dueOn(*_job.find(device))
                               : std::nullopt;
        if (!probe)
            continue;
        const Traffic traffic(_grid, _work, device, probe->span);
        const double seconds = isUrgent ? 0 : traffic.secondsOverNetwork(traffic.wholeIn + traffic.slicedIn);
        // Timing a device once more must leave most of the credit for a bet.
        const double reserve = speedOn(device).known() ? 4 : 1;
        if (seconds > 0 && (_state.loop.prefetcher.isSending(_grid.clock.now) || !mayGainFrom(device)))
            continue;
        if (seconds == 0 || reserve * seconds <= account.credit(_grid.options.tuning, _grid.clock.busy)) {
            account.add(-seconds);
            probes.push_back(*probe);
        } else if (!speedOn(device).known()) { // it should save more than that if the run goes on for as long again
            const RunTimes times(_grid, _work);
            if (seconds < _grid.clock.busy * times.least() / (times.least() + times.on(device)))
                _unaffordable.push_back({device, probe->span});
        }
    }
    return probes;
}

/// Whether the job reads data that jobs keep changing, or reduces data that is already on the devices.
bool AdaptivePolicy::iterates() const {
    return std::ranges::any_of(_work.call->arguments, [&](const CallArgument& argument) {
        const BufferAccess& access = argument.access;
        if (!argument.isBuffer() || (access.mode != AccessMode::In && access.mode != AccessMode::InOut))
            return false;
        const BufferHints& buffer = _grid.policies.hints(access.buffer);
        return buffer.changes > (access.pattern.hasHalo() ? 0 : 1) ||
               (_work.call->reduces() && isSliced(argument) && buffer.jobsSinceHostAccess > 0);
    });
}

bool AdaptivePolicy::farAhead() const {
    return std::ranges::any_of(_job.suitable(), [&](const Candidate& candidate) {
        const Backlog& backlog = _grid.schedule.backlog(candidate.device);
        return backlog.launches() >= 3 && backlog.seconds() > _grid.options.tuning.aheadSeconds;
    });
}

} // namespace jcl::plan
