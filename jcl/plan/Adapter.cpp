#include <jcl/plan/Adapter.h>

#include <jcl/plan/Footprint.h>
#include <jcl/plan/Prober.h>
#include <jcl/plan/Traffic.h>

namespace jcl::plan {

Adapter::Adapter(World& world, Task& task, const Roster& roster, Fit& fit)
    : _world(world), _task(task), _roster(roster), _work(roster.work()), _fit(fit) {}

Adapter::Decision Adapter::decide() {
    const std::vector<Candidate>& suitable = _roster.suitable();
    const bool alone = suitable.size() + _roster.building().size() == 1;
    if (!alone && farAhead())
        return {};
    std::ranges::copy_if(suitable, std::back_inserter(_known), [&](const Candidate& candidate) {
        return _world.costs.speed(_work.key, candidate.device).known();
    });
    if (alone && (!_known.empty() || _work.units < 8 * suitable.front().wave))
        return {{{suitable.front().device, _work.all()}}};
    _last = _fit.partition(_work);
    if (std::ranges::any_of(_last, [&](const Part& part) { return _roster.find(part.device) == nullptr; }))
        _last.clear();
    const auto measured = [&](const Candidate& candidate) {
        return _world.costs.speed(_work.key, candidate.device).runs > 0;
    };
    if (std::ranges::none_of(_known, measured))
        return whileUnknown();
    const auto known = [&](const Part& part) { return _world.costs.speed(_work.key, part.device).known(); };
    if (_last.empty() || !_fit.exact() || !iterates() || !std::ranges::all_of(_last, known))
        return anew();
    return {_fit.keepOrMove(_world, _roster, [this](const Balancer& balancer) {
        probe(balancer, _last, nullptr);
        return balancer.choose(_known, _last, false);
    })};
}

/// What the history tells is a good start for a deal, but the devices may be busier or slower today.
Adapter::Decision Adapter::whileUnknown() {
    if (!independent()) // the job before may tell the speeds, and a chunk that waits for input would seem slow
        return {};
    return {.terms = Deal::Terms{.homes = homes()}};
}

Partition Adapter::homes() const {
    const auto hasHalo = [](const CallArgument& argument) { return argument.access.pattern.hasHalo(); };
    if (iterates() && !_last.empty())
        return _last;
    if (!_work.call->reduces() && std::ranges::none_of(_work.call->arguments, hasHalo))
        return {};
    std::vector<Weight> weights; // more steps will likely follow, and should find their data in one piece
    for (const DeviceId device : _roster.devices()) {
        if (_roster.find(device) != nullptr || std::ranges::count(_roster.building(), device) != 0)
            weights.push_back({device, static_cast<double>(_world.members[device].info.computeUnits)});
    }
    const auto speedOf = [this](const Weight& weight) { return _world.costs.speed(_work.key, weight.device); };
    if (std::ranges::all_of(weights, &Speed::known, speedOf)) {
        for (Weight& weight : weights)
            weight.weight = 1 / speedOf(weight).secondsPerItem();
    }
    return partitionBy(weights, _work.units, false);
}

Adapter::Decision Adapter::anew() {
    const Balancer balancer(_world, _roster);
    const Partition partition = balancer.choose(_known, _last, independent());
    const Prober prober(_world, _work, _task);
    Deal::Terms terms;
    for (const Candidate& candidate : _known) {
        if (std::ranges::count(partition, candidate.device, &Part::device) == 0)
            (partition.size() > 1 && prober.stale(candidate.device) ? terms.retried : terms.benched)
                .insert(candidate.device);
    }
    const bool dealt = _roster.suitable().size() + _roster.building().size() - terms.benched.size() > 1 &&
                       !iterates() && _roster.mayDeal() && balancer.worthDealing(partition);
    probe(balancer, partition, dealt ? &terms.benched : nullptr);
    if (!dealt)
        return {partition};
    if (_work.call->reduces() || Traffic(_world, _work, partition.front().device, partition.front().span).resident)
        terms.homes = partition;
    return {.terms = std::move(terms)};
}

/// Probes the devices that take no part: the benched ones of a deal, or else those outside the partition.
void Adapter::probe(const Balancer& balancer, const Partition& partition, const std::set<DeviceId>* benched) {
    constexpr double worthProbingSeconds = 0.0005;
    if (partition.size() == _roster.suitable().size() || balancer.seconds(partition, false) <= worthProbingSeconds)
        return;
    for (const Candidate& candidate : _roster.suitable()) {
        const bool idle = benched != nullptr ? benched->contains(candidate.device)
                                             : std::ranges::count(partition, candidate.device, &Part::device) == 0;
        if (idle && _world.schedule.backlog(candidate.device).launches() == 0)
            Prober(_world, _work, _task).probeIfDue(candidate);
    }
}

/// Whether it reads what jobs keep changing, or reduces data that the devices have.
bool Adapter::iterates() const {
    return std::ranges::any_of(_work.call->arguments, [&](const CallArgument& argument) {
        const BufferAccess& access = argument.access;
        if (!argument.isBuffer() || (access.mode != AccessMode::In && access.mode != AccessMode::InOut))
            return false;
        const BufferRecord& buffer = _world.windows.buffer(access.buffer);
        return buffer.changes > (access.pattern.hasHalo() ? 0 : 1) ||
               (_work.call->reduces() && isSliced(argument) && buffer.jobsSinceTouch > 0);
    });
}

bool Adapter::independent() const {
    bool waits = false;
    for (const Claim& claim : _task.claims) {
        _world.windows.buffer(claim.buffer).directory.visit(claim.bytes, [&](Interval, const Directory::Entry& entry) {
            waits = waits || (entry.writer != _task.id() && _world.schedule.awaitedBy(entry.writer) > 0);
        });
    }
    return !waits;
}

bool Adapter::farAhead() const {
    // Shares that were fixed long before they run could not follow a change of speed.
    return std::ranges::any_of(_roster.suitable(), [&](const Candidate& candidate) {
        const Backlog& backlog = _world.schedule.backlog(candidate.device);
        return backlog.launches() >= 8 && backlog.seconds() > 0.1;
    });
}

} // namespace jcl::plan
