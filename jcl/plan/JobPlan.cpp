#include <jcl/plan/JobPlan.h>

#include <jcl/plan/Balancer.h>
#include <jcl/plan/Footprint.h>
#include <jcl/plan/Prober.h>
#include <jcl/plan/Traffic.h>

#include <utility>

namespace jcl::plan {

JobPlan::JobPlan(World& world, const RunJob& command)
    : Task(command.task), _world(world), _call(command.call), _sharesOnly(command.sharesOnly), _submittedAt(world.now),
      _roster(world, _call, outcome) {
    outcome.tallies.resize(world.members.size());
    const Interval steps{0, _call->range.items() == 0 ? 0 : _call->range.steps()};
    for (const CallArgument& argument : _call->arguments) {
        if (!argument.isBuffer())
            continue;
        const BufferAccess& access = argument.access;
        claims.push_back({access.buffer, accessedBytes(access, _call->range, steps), access.writes() && !_sharesOnly});
        _memory.push_back(world.windows.buffer(access.buffer).memory);
    }
}

void JobPlan::advance() {
    _begun = true;
    if (outcome.failure)
        return spoil();
    planned = _call->range.items() == 0;
    if (planned)
        return;

    _roster.update();
    if (_roster.suitable().empty()) {
        if (_roster.building().empty())
            fail(_roster.noneLeft());
        return;
    }
    if (!_deal && _call->balancing.kind == Balancing::Kind::Adaptive && !_sharesOnly)
        decideAdaptively();
    else if (!_deal && _roster.building().empty())
        decideByPolicy();
    if (_deal && !planned && _deal->advance())
        planned = true;

    for (const CallArgument& argument : _call->arguments) {
        if (planned && !_sharesOnly && firstToName(*_call, argument))
            ++_world.windows.buffer(argument.access.buffer).jobsSinceTouch;
    }
}

void JobPlan::decideAdaptively() {
    const std::vector<Candidate>& suitable = _roster.suitable();
    const bool alone = suitable.size() + _roster.building().size() == 1;
    if (!alone && farAhead())
        return;
    std::vector<Candidate> known;
    std::ranges::copy_if(suitable, std::back_inserter(known), [&](const Candidate& candidate) {
        return _world.costs.speed(work().key, candidate.device).known();
    });
    if (work().units == 1 && known.empty()) {
        // Nothing can take the job over, so it waits for the kind of device that comes first.
        const auto before = [&](DeviceId other) {
            return _world.members[other].info.type < _world.members[suitable.front().device].info.type;
        };
        if (std::ranges::none_of(_roster.building(), before))
            run({{suitable.front().device, work().all()}});
        return;
    }
    if (alone && (!known.empty() || work().units < 8 * suitable.front().wave))
        return run({{suitable.front().device, work().all()}});
    if (known.empty()) {
        _deal.emplace(_world, *this, _roster, Deal::Terms());
        return;
    }

    const Balancer balancer(_world, work());
    const Partition partition = balancer.choose(known, independent());
    Prober prober(_world, work(), *this);
    Deal::Terms terms;
    for (const Candidate& candidate : known) {
        if (std::ranges::count(partition, candidate.device, &Part::device) == 0)
            (partition.size() > 1 && prober.stale(candidate.device) ? terms.retried : terms.benched)
                .insert(candidate.device);
    }
    const bool dealt =
        suitable.size() + _roster.building().size() - terms.benched.size() > 1 && balancer.worthDealing(partition);

    constexpr double worthProbingSeconds = 0.0005;
    if (balancer.seconds(partition, false) > worthProbingSeconds) {
        for (const Candidate& candidate : suitable) {
            const bool idle = dealt ? terms.benched.contains(candidate.device)
                                    : std::ranges::count(partition, candidate.device, &Part::device) == 0;
            if (idle && _world.schedule.backlog(candidate.device).launches == 0)
                prober.probeIfDue(candidate);
        }
    }
    if (!dealt)
        return run(partition);
    if (Traffic(_world, work(), partition.front().device, partition.front().span, false).resident) {
        terms.homes = partition;
        remember(partition);
    }
    _deal.emplace(_world, *this, _roster, std::move(terms));
}

void JobPlan::decideByPolicy() {
    const Balancing& balancing = _call->balancing;
    if (balancing.kind == Balancing::Kind::Chunks && !_sharesOnly) {
        constexpr std::uint64_t chunksPerDevice = 16;
        _deal.emplace(_world, *this, _roster,
                      Deal::Terms{balancing.chunkSteps != 0
                                      ? divideUp(balancing.chunkSteps, work().unitSteps)
                                      : divideUp(work().units, chunksPerDevice * _roster.suitable().size())});
        return;
    }
    const auto shares = weights();
    if (!shares || outcome.failure)
        return;
    const Partition partition = partitionBy(*shares, work().units, true);
    if (partition.empty())
        return fail(
            makeFailure(Failure::Cause::Device, "every device that can run the job was given a speed of 0", id()));
    if (!_sharesOnly)
        return run(partition);
    for (const auto& [device, span] : partition)
        outcome.shares.push_back({device, work().stepsOf(span)});
    planned = true;
}

std::optional<std::vector<Weight>> JobPlan::weights() {
    const Balancing& balancing = _call->balancing;
    const bool measured = balancing.kind != Balancing::Kind::Even && balancing.speeds.empty();
    bool measuring = false;
    bool allKnown = true;
    std::vector<Weight> weights;
    for (const Candidate& candidate : _roster.suitable()) {
        const Speed speed = _world.costs.speed(work().key, candidate.device);
        double weight = 1;
        if (!balancing.speeds.empty()) {
            weight = balancing.speeds[std::ranges::find(_call->devices, candidate.device) - _call->devices.begin()];
        } else if (measured && _roster.suitable().size() > 1) {
            Prober prober(_world, work(), *this);
            if (!speed.known() || !prober.stale(candidate.device))
                prober.probeIfDue(candidate);
            measuring = measuring || _world.members[candidate.device].strayChunks > 0;
            allKnown = allKnown && speed.known();
            weight = speed.known() ? 1 / speed.secondsPerItem() : 1;
        }
        weights.push_back({candidate.device, weight});
    }
    if (measuring)
        return std::nullopt;
    if (!allKnown) { // a kernel that prints cannot be probed
        for (Weight& weight : weights)
            weight.weight = 1;
    }
    return weights;
}

void JobPlan::run(const Partition& partition) {
    const Balancer balancer(_world, work());
    ChunkPlanner chunks(_world, work(), *this);
    for (const auto& [device, span] : partition) {
        const Candidate& candidate = *_roster.find(device);
        const double secondsPerUnit = balancer.secondsPerUnit(device);
        const std::uint64_t size = pieceSize(candidate, span, secondsPerUnit * static_cast<double>(span.size()));
        for (std::uint64_t first = span.begin; first < span.end && !outcome.failure; first += size) {
            const Interval piece{first, std::min(first + size, span.end)};
            chunks.start({candidate, piece, span.size() <= candidate.maxUnits ? span : piece,
                          secondsPerUnit * static_cast<double>(piece.size())});
        }
    }
    planned = true;
    remember(partition);
}

void JobPlan::remember(const Partition& partition) {
    if (partition.size() > 1) {
        if (_world.lastPartitions.size() >= 1024)
            _world.lastPartitions.clear();
        _world.lastPartitions[{work().range.steps(), work().units}] = partition;
    }
}

std::uint64_t JobPlan::pieceSize(const Candidate& candidate, Interval span, double seconds) {
    if (span.size() <= 2 * candidate.wave)
        return std::min(span.size(), candidate.maxUnits);
    const Traffic traffic(_world, work(), candidate.device, span, false);
    const double bytes = traffic.slicedIn + (traffic.resident ? 0 : traffic.out);
    const double overlapping = std::min(bytes / (8 << 20), 64.0);
    const double showingProgress =
        std::min({seconds / 0.2, 32.0, static_cast<double>(span.size()) / static_cast<double>(4 * candidate.wave)});

    // The end of each launch may idle the device for the time of a wave, which has to stay a small part of all.
    const std::uint64_t waves = span.size() / candidate.wave;
    const double stretch = seconds > 0 ? 1 + (_world.costs.transferSeconds(candidate.device, bytes) / seconds) : 1;
    const double affordable = stretch * static_cast<double>(waves) / 64;
    const auto pieces = static_cast<std::uint64_t>(std::max({1.0, std::min(overlapping, affordable), showingProgress}));
    return std::min(divideUp(divideUp(span.size(), pieces), candidate.wave) * candidate.wave, candidate.maxUnits);
}

bool JobPlan::farAhead() const {
    // Shares that were fixed long before they run could not follow a change of speed.
    return std::ranges::any_of(_roster.suitable(), [&](const Candidate& candidate) {
        const Schedule::Backlog backlog = _world.schedule.backlog(candidate.device);
        return backlog.launches >= 8 && backlog.seconds > 0.1;
    });
}

bool JobPlan::independent() const {
    bool waits = false;
    for (const Claim& claim : claims) {
        _world.windows.buffer(claim.buffer).directory.visit(claim.bytes, [&](Interval, const Directory::Entry& entry) {
            waits = waits || _world.schedule.awaitedBy(entry.writer) > 0;
        });
    }
    return !waits;
}

void JobPlan::sendHome(const Claim& claim, TaskId reader) {
    if (_deal)
        _deal->sendHome(claim, reader);
}

void JobPlan::launchEnded(InstructionId id, const Flight& flight, double seconds) {
    const DeviceId device = flight.device;
    const std::uint64_t items = work().itemsOf(flight.span);
    if (flight.doom && !flight.owner.waits && !planned) {
        if (owns(*flight.doom))
            exclude(device, flight.doom->message);
        else
            fail(flight.doom);
    }
    if (!flight.owner.waits && !(_deal && _deal->isTentative(id))) {
        --_world.members[device].strayChunks;
        if (seconds > 0 && !flight.doom)
            _world.costs.ran(work().key, device, items, seconds, _world.worked);
        return;
    }
    if (flight.doom)
        return;
    for (Tally* tally : {&outcome.tallies[device.value], &_world.members[device].total}) {
        tally->items += items;
        tally->busySeconds += seconds;
        ++tally->chunks;
    }
    _itemsDone += items;
    if (_deal)
        _deal->finished(id, flight, seconds);
}

void JobPlan::exclude(DeviceId device, const std::string& reason) {
    _roster.exclude(device, reason);
    if (_deal)
        _deal->dismiss(device);
}

void JobPlan::memberLost(DeviceId device, const FailurePointer& failure) {
    if (outcome.tallies[device.value].items > 0)
        fail(failure);
    else if (!planned && _roster.find(device) != nullptr)
        exclude(device, _world.members[device].lost);
}

void JobPlan::fail(const FailurePointer& failure) {
    if (outcome.failure)
        return;
    Task::fail(failure);
    if (_begun) // otherwise earlier commands still need the bytes
        spoil();
}

void JobPlan::spoil() {
    planned = true;
    if (_deal)
        _deal->abandon();
    _world.schedule.doom(_world.schedule.launchesOf(id()), outcome.failure);
    for (const Claim& claim : claims) {
        if (claim.writes && _world.windows.hasBuffer(claim.buffer))
            _world.windows.buffer(claim.buffer).directory.spoil(claim.bytes, id(), outcome.failure);
    }
}

void JobPlan::conclude() {
    _world.worked += _world.now - std::max(_submittedAt, std::exchange(_world.lastJobEnd, _world.now));
    for (DeviceId device; device.value < outcome.tallies.size(); ++device.value) {
        Tally& tally = outcome.tallies[device.value];
        if (tally.items > 0) {
            _world.costs.ran(work().key, device, tally.items, tally.busySeconds, _world.worked);
            tally.leftOut.clear();
        } else if (tally.leftOut.empty()) {
            tally.leftOut = whyIdle(device);
        }
    }
}

std::string JobPlan::whyIdle(DeviceId device) const {
    if (std::ranges::count(_call->devices, device) == 0)
        return "it is not one of the job's devices";
    if (_call->range.items() == 0)
        return "the range is empty";
    if (std::ranges::count(_roster.building(), device) != 0)
        return "it was still building the program";
    if (const std::string obstacle = splitObstacle(*_call); !obstacle.empty())
        return "the job runs unsplit, since " + obstacle;
    return _call->balancing.kind == Balancing::Kind::Adaptive ? "it would only slow the job"
                                                              : "no work was left for it";
}

double JobPlan::progress() const {
    return static_cast<double>(_itemsDone) / static_cast<double>(std::max<std::uint64_t>(_call->range.items(), 1));
}

} // namespace jcl::plan
