#include <jcl/plan/policy/AdaptivePolicy.h>

#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/policy/Traffic.h>

namespace jcl::plan {

AdaptivePolicy::AdaptivePolicy(const GridView& grid, PolicyState& state, const JobView& job, LayoutMapping& mapping)
    : _grid(grid), _state(state), _job(job), _work(job.work()), _mapping(mapping) {}

AdaptivePolicy::Decision AdaptivePolicy::decide() {
    Decision decision = choose();
    decision.probes = std::move(_probes);
    return decision;
}

AdaptivePolicy::Decision AdaptivePolicy::choose() {
    const std::vector<Candidate>& suitable = _job.suitable();
    const bool alone = suitable.size() + _job.building().size() == 1;
    if (!alone && farAhead())
        return {};
    std::ranges::copy_if(suitable, std::back_inserter(_known), [&](const Candidate& candidate) {
        return _grid.costs.speed(_work.key, candidate.device).known();
    });
    if (alone && (!_known.empty() || _work.units < 8 * suitable.front().wave))
        return {{{suitable.front().device, _work.all()}}};
    _last = _mapping.partition(_work);
    if (std::ranges::any_of(_last, [&](const Part& part) { return _job.find(part.device) == nullptr; }))
        _last.clear();
    const auto measured = [&](const Candidate& candidate) {
        return _grid.costs.speed(_work.key, candidate.device).runs > 0;
    };
    if (std::ranges::none_of(_known, measured))
        return whileUnknown();
    const auto known = [&](const Part& part) { return _grid.costs.speed(_work.key, part.device).known(); };
    if (_last.empty() || !_mapping.exact() || !iterates() || !std::ranges::all_of(_last, known))
        return anew();
    return {_mapping.keepOrMove(_grid, _state, _job, [this](const Balancer& balancer) {
        probe(balancer, _last, nullptr);
        return balancer.choose(_known, _last, false);
    })};
}

/// Speeds from the history only seed dynamic scheduling, since the devices may be busier or slower today.
AdaptivePolicy::Decision AdaptivePolicy::whileUnknown() {
    if (!independent()) // the job before may tell the speeds, and a chunk that waits for input would seem slow
        return {};
    return {.setup = ChunkScheduler::Setup{.initialParts = initialParts(), .startsAlone = _work.merges()}};
}

Partition AdaptivePolicy::initialParts() const {
    const auto hasHalo = [](const CallArgument& argument) { return argument.access.pattern.hasHalo(); };
    if (iterates() && !_last.empty())
        return _last;
    if (!_work.call->reduces() && std::ranges::none_of(_work.call->arguments, hasHalo))
        return {};
    std::vector<Weight> weights; // more steps will likely follow, and should find their data in one piece
    for (const DeviceId device : _job.devices()) {
        if (_job.find(device) != nullptr || std::ranges::count(_job.building(), device) != 0)
            weights.push_back({device, static_cast<double>(_grid.members[device].info.computeUnits)});
    }
    const auto speedOf = [this](const Weight& weight) { return _grid.costs.speed(_work.key, weight.device); };
    if (std::ranges::all_of(weights, &Speed::known, speedOf)) {
        for (Weight& weight : weights)
            weight.weight = 1 / speedOf(weight).secondsPerItem();
    }
    return partitionBy(weights, _work.units, false);
}

AdaptivePolicy::Decision AdaptivePolicy::anew() {
    const Balancer balancer(_grid, _job);
    const Partition partition = balancer.choose(_known, _last, independent());
    const Prober prober(_grid, _work);
    ChunkScheduler::Setup setup;
    for (const Candidate& candidate : _known) {
        if (std::ranges::count(partition, candidate.device, &Part::device) == 0)
            (partition.size() > 1 && prober.stale(candidate.device) ? setup.retried : setup.excluded)
                .insert(candidate.device);
    }
    const bool dynamic = _job.suitable().size() + _job.building().size() - setup.excluded.size() > 1 && !iterates() &&
                         _job.mayRunDynamically(_grid) && balancer.worthScheduling(partition);
    probe(balancer, partition, dynamic ? &setup.excluded : nullptr);
    if (!dynamic)
        return {partition};
    if (_work.call->reduces() || Traffic(_grid, _work, partition.front().device, partition.front().span).resident)
        setup.initialParts = partition;
    return {.setup = std::move(setup)};
}

/// Probes the devices that take no part: the `excluded` ones if given, or else those outside the partition.
void AdaptivePolicy::probe(const Balancer& balancer, const Partition& partition, const std::set<DeviceId>* excluded) {
    constexpr double worthProbingSeconds = 0.0005;
    if (partition.size() == _job.suitable().size() || balancer.seconds(partition, false) <= worthProbingSeconds)
        return;
    for (const Candidate& candidate : _job.suitable()) {
        const bool idle = excluded != nullptr ? excluded->contains(candidate.device)
                                              : std::ranges::count(partition, candidate.device, &Part::device) == 0;
        if (idle && _grid.schedule.backlog(candidate.device).launches() == 0)
            Prober(_grid, _work).addIfDue(candidate, _probes);
    }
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

bool AdaptivePolicy::independent() const {
    bool waits = false;
    for (const Claim& claim : _job.claims) {
        _grid.windows.buffer(claim.buffer)
            .directory.visit(claim.bytes, [&](const Strided&, const Directory::Entry& entry) {
                waits = waits || (entry.writer != _job.task && _grid.schedule.awaitedBy(entry.writer) > 0);
            });
    }
    return !waits;
}

bool AdaptivePolicy::farAhead() const {
    // Shares that were fixed long before they run could not follow a change of speed.
    return std::ranges::any_of(_job.suitable(), [&](const Candidate& candidate) {
        const Backlog& backlog = _grid.schedule.backlog(candidate.device);
        return backlog.launches() >= 8 && backlog.seconds() > 0.1;
    });
}

} // namespace jcl::plan
