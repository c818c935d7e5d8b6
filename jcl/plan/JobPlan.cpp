#include <jcl/plan/JobPlan.h>

#include <jcl/plan/AdaptivePolicy.h>
#include <jcl/plan/Balancer.h>
#include <jcl/plan/Footprint.h>
#include <jcl/plan/Pieces.h>
#include <jcl/plan/Prober.h>

#include <utility>

namespace jcl::plan {

JobPlan::JobPlan(World& world, const RunJob& command, const TrackedCommand& given)
    : Task(command.task, given), _world(world), _call(command.call), _sharesOnly(command.sharesOnly),
      _submittedAt(world.now), _eligible(world, _call, *this) {
    outcome.deviceStats.resize(world.members.size());
    if (_call->keepsTurn())
        turnOn = _call->anyDevice ? hostDevice : _call->devices.front();
    const Interval steps{0, _call->range.items() == 0 ? 0 : _call->range.steps()};
    for (const CallArgument& argument : _call->arguments) {
        if (!argument.isBuffer())
            continue;
        const BufferAccess& access = argument.access;
        const Interval hull = accessedBytes(access, _call->range, steps).hull();
        claims.push_back({access.buffer, hull, access.writes() && !_sharesOnly,
                          access.mode == AccessMode::Overwrite && !_sharesOnly &&
                              writtenBytes(access, _call->range, steps).size() == hull.size()});
        _memory.push_back(world.windows.buffer(access.buffer).memory);
    }
    for (const Reducing::Object& object : _call->reducing.objects) {
        claims.push_back({object.buffer, {0, object.bufferBytes}, !_sharesOnly, !_sharesOnly});
        _memory.push_back(world.windows.buffer(object.buffer).memory);
    }
}

Placer* JobPlan::awaitsPlace() {
    if (outcome.failure || !tracked.crash.empty() || _eligible.devices().size() == 1 || _call->range.items() == 0)
        return nullptr;
    _eligible.update();
    const bool hasChoice = _eligible.suitable().size() + _eligible.building().size() > 1;
    return hasChoice && placesItself() && !_placer.placed() ? &_placer : nullptr;
}

void JobPlan::advance() {
    _begun = true;
    if (outcome.failure)
        return spoil();
    const bool empty = _call->range.items() == 0;
    planned = empty && (_sharesOnly || !_call->reduces());
    if (planned)
        return;

    _eligible.update();
    if (_eligible.suitable().empty()) {
        if (_eligible.building().empty() && !_eligible.awaitsDevices())
            fail(_eligible.noneLeft());
        return;
    }
    if (empty)
        planned = true;
    else
        decide();
    if (planned && !_sharesOnly && !outcome.failure && _call->reduces())
        _partials.finish();
}

void JobPlan::decide() {
    if (!_dynamic)
        _mapping = LayoutMapping(_world, work());
    if (placesItself())
        runWhole();
    else if (!_dynamic && !_eligible.mayRunDynamically() && !_eligible.building().empty())
        return;
    else if (!_dynamic && _call->balancing.kind == Balancing::Kind::Adaptive && !_sharesOnly)
        decideAdaptively();
    else if (!_dynamic && _eligible.building().empty())
        decideByPolicy();
    if (_dynamic && !planned && _dynamic->advance())
        planned = true;
    if (planned && !_sharesOnly)
        noteUses();
}

void JobPlan::noteUses() {
    for (const CallArgument& argument : _call->arguments) {
        if (!argument.isBuffer())
            continue;
        BufferRecord& buffer = _world.windows.buffer(argument.access.buffer);
        buffer.jobsSinceHostAccess += firstToName(*_call, argument) ? 1 : 0;
        buffer.changes += argument.access.writes() ? 1 : 0;
    }
    if (!outcome.failure)
        _mapping.apply(_world, work());
}

void JobPlan::runWhole() {
    if (!_placer.placed())
        _placer.placeNow();
    if (_placer.placed())
        run({{outcome.placement.device, work().all()}});
}

void JobPlan::decideAdaptively() {
    if (!_eligible.mayRunDynamically() && !_measured) { // nothing is dealt out, so probes must tell the speeds
        const auto known = [this](const Candidate& one) { return _world.costs.speed(work().key, one.device).known(); };
        _probing = _probing || !std::ranges::all_of(_eligible.suitable(), known);
        const auto shares = _probing ? weights() : std::nullopt;
        if (outcome.failure || (_probing && !shares))
            return;
        if (!std::ranges::all_of(_eligible.suitable(), known))
            return run(partitionBy(shares.value(), work().units, false));
        _measured = true;
    }
    AdaptivePolicy::Decision decision = AdaptivePolicy(_world, *this, _eligible, _mapping).decide();
    if (decision.setup)
        runDynamically(std::move(*decision.setup));
    else if (!decision.partition.empty())
        run(decision.partition);
}

void JobPlan::runDynamically(DynamicRun::Setup setup) {
    if (!_mapping.isPart())
        _mapping =
            setup.initialParts.empty() ? LayoutMapping() : LayoutMapping(_world, work(), setup.initialParts, false);
    _dynamic.emplace(_world, *this, _eligible, std::move(setup));
}

void JobPlan::runInChunks() {
    constexpr std::uint64_t chunksPerDevice = 16;
    const Balancing& balancing = _call->balancing;
    const std::uint64_t size =
        std::min(work().units, balancing.chunkSteps != 0
                                   ? divideUp(balancing.chunkSteps, work().unitSteps)
                                   : divideUp(divideUp(work().units, chunksPerDevice * _eligible.suitable().size()),
                                              balancing.gpuChunks));
    runDynamically({{size * std::min(balancing.gpuChunks, divideUp(work().units, size)), size}});
}

void JobPlan::decideByPolicy() {
    const Balancing& balancing = _call->balancing;
    if (balancing.inChunks() && !_sharesOnly && !_world.members.replicated())
        return runInChunks();
    const auto shares = weights();
    if (!shares || outcome.failure)
        return;
    const Partition partition = partitionBy(*shares, work().units, true);
    if (partition.empty())
        return fail(
            makeFailure(Failure::Cause::Device, "every device that can run the job was given a speed of 0", id()));
    if (!_sharesOnly)
        return run(balancing.kind == Balancing::Kind::Proportional && balancing.speeds.empty() ? steadied(partition)
                                                                                               : partition);
    for (const auto& [device, span] : partition)
        outcome.shares.push_back({device, work().stepsOf(span)});
    planned = true;
}

/// Measured speeds are never quite the same twice, so a layout on the same devices stays until a review ends it.
Partition JobPlan::steadied(Partition measured) {
    const auto known = [this](const Part& part) { return _world.costs.speed(work().key, part.device).known(); };
    if (!_mapping.exact() || !std::ranges::all_of(measured, known) ||
        !std::ranges::equal(measured, _mapping.partition(work()), {}, &Part::device, &Part::device) ||
        !_mapping.layout()->measured())
        return measured;
    return _mapping.keepOrMove(_world, _eligible, [&](const Balancer& balancer) {
        std::vector<Weight> speeds;
        for (const Part& part : measured)
            speeds.push_back({part.device, 1 / balancer.secondsPerUnit(part.device)});
        return partitionBy(speeds, work().units, true);
    });
}

std::optional<std::vector<Weight>> JobPlan::weights() {
    const Balancing& balancing = _call->balancing;
    if (balancing.takesOneDevice()) {
        _placer.placeBy(balancing.kind);
        if (!_sharesOnly)
            _world.lastInRotation = outcome.placement.device;
        return std::vector<Weight>{{outcome.placement.device, 1}};
    }
    const bool measured = balancing.kind != Balancing::Kind::Even && balancing.speeds.empty();
    bool measuring = false;
    bool allKnown = true;
    std::vector<Weight> weights;
    for (const Candidate& candidate : _eligible.suitable()) {
        const Speed speed = _world.costs.speed(work().key, candidate.device);
        double weight = 1;
        if (!balancing.speeds.empty()) {
            const std::size_t place = std::ranges::find(_call->devices, candidate.device) - _call->devices.begin();
            weight = place < balancing.speeds.size() ? balancing.speeds[place] : 1; // a stand-in has none
        } else if (measured && _eligible.suitable().size() > 1) {
            Prober prober(_world, work(), *this);
            if (!speed.known() || !prober.stale(candidate.device))
                prober.probeIfDue(candidate);
            measuring = measuring || _world.members[candidate.device].orphanedChunks > 0;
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
    // A job over a part, such as a border, does not decide how all of the data lies.
    if (!_mapping.isPart() && (!_mapping.exact() || _mapping.partition(work()) != partition))
        _mapping = LayoutMapping(_world, work(), partition, true);
    ChunkPlanner chunks(_world, work(), *this);
    for (const auto& [device, span] : partition) {
        for (ChunkPlanner::Chunk& piece : piecesOf(_world, work(), *_eligible.find(device), span)) {
            piece.layout = _mapping.layout();
            if (placesItself())
                piece.expectedSeconds = _placer.expectedSeconds();
            if (!outcome.failure)
                chunks.start(piece);
        }
    }
    planned = true;
}

void JobPlan::fetchToClient(const Claim& claim, TaskId reader) {
    if (_dynamic)
        _dynamic->fetchToClient(claim, reader);
}

void JobPlan::learn(DeviceId device, std::uint64_t items, double seconds, double ownSeconds) {
    constexpr double tellingSeconds = 0.002; // a shorter part shows mostly the cost of a launch
    _world.costs.ran(work().key, device, items, seconds, _world.worked);
    const double part = static_cast<double>(items) / static_cast<double>(work().range.items());
    if (ownSeconds >= tellingSeconds || part >= 0.125)
        _world.costs.history.ran(work(), device, ownSeconds / part);
}

void JobPlan::launchEnded(const PendingInstruction& pending, const Completion& completion) {
    const InstructionId id = completion.id;
    const double seconds = completion.seconds;
    const double ownSeconds = seconds / (1 + completion.contention);
    const DeviceId device = pending.device;
    const std::uint64_t items = work().itemsOf(pending.span);
    if (pending.failure && !pending.owner.waits && !planned) {
        if (!owns(*pending.failure))
            fail(pending.failure);
        else if (pending.failure->device == device)
            exclude(device, pending.failure->message);
        else if (_dynamic && _dynamic->isSpeculative(id)) // the device that was to pass on its input has failed
            _dynamic->readmit(device);
    }
    if (!pending.owner.waits && !(_dynamic && _dynamic->isSpeculative(id))) {
        --_world.members[device].orphanedChunks;
        if (seconds > 0 && !pending.failure)
            learn(device, items, seconds, ownSeconds);
        return;
    }
    if (pending.failure)
        return;
    for (DeviceStats* stats : {&outcome.deviceStats[device.value], &_world.members[device].total}) {
        stats->items += items;
        stats->busySeconds += seconds;
        stats->ownSeconds += ownSeconds;
        stats->predictedSeconds += pending.expectedSeconds;
        ++stats->chunks;
    }
    _itemsDone += items;
    if (_dynamic)
        _dynamic->finished(id, pending, seconds);
}

void JobPlan::exclude(DeviceId device, const std::string& reason) {
    _eligible.exclude(device, reason);
    if (_dynamic)
        _dynamic->dismiss(device);
}

void JobPlan::memberJoined(DeviceId device) {
    if (!planned && _call->anyDevice)
        _eligible.addDevice(device);
}

void JobPlan::memberLeaves(DeviceId device, const std::string& reason) {
    if (planned || _eligible.find(device) == nullptr)
        return;
    if (!tracked.crash.empty()) // the other devices have been turned away, so its trial starts anew
        return fail(makeLoss(reason, id(), device));
    if (_call->reduces())
        _partials.park(device);
    exclude(device, reason);
}

void JobPlan::memberLost(DeviceId device, const FailurePointer& failure) {
    const bool onTrialThere = !tracked.crash.empty() && _eligible.find(device) != nullptr;
    if (outcome.deviceStats[device.value].items > 0 || onTrialThere)
        fail(failure);
    else if (!planned && _eligible.find(device) != nullptr)
        exclude(device, _world.members[device].lost);
}

void JobPlan::spoil() {
    planned = true;
    if (_dynamic)
        _dynamic->abandon();
    _world.schedule.fail(_world.schedule.launchesOf(id()), outcome.failure);
    _partials.abandon();
    for (const Reducing::Object& object : _call->reducing.objects) {
        if (!_sharesOnly && _world.windows.hasBuffer(object.buffer))
            _world.windows.buffer(object.buffer).directory.spoil({0, object.bufferBytes}, id(), outcome.failure);
    }
    for (const CallArgument& argument : _call->arguments) {
        if (!argument.isBuffer() || _sharesOnly || _call->range.items() == 0 ||
            !_world.windows.hasBuffer(argument.access.buffer))
            continue;
        for (const Interval bytes : writtenBytes(argument.access, _call->range, {0, _call->range.steps()}))
            _world.windows.buffer(argument.access.buffer).directory.spoil(bytes, id(), outcome.failure);
    }
}

void JobPlan::conclude() {
    _world.worked += _world.now - std::max(_submittedAt, std::exchange(_world.lastJobEnd, _world.now));
    for (DeviceId device; device.value < outcome.deviceStats.size(); ++device.value) {
        DeviceStats& stats = outcome.deviceStats[device.value];
        stats.lost = _world.members[device].lost;
        if (stats.items > 0) {
            if (_call->only.empty())
                learn(device, stats.items, stats.busySeconds, stats.ownSeconds);
            stats.leftOut.clear();
        } else if (stats.leftOut.empty()) {
            stats.leftOut = whyIdle(device);
        }
    }
}

std::string JobPlan::whyIdle(DeviceId device) const {
    if (!_world.members[device].lost.empty())
        return _world.members[device].lost;
    if (std::ranges::count(_eligible.devices(), device) == 0)
        return "it is not one of the job's devices";
    if (_call->range.items() == 0)
        return "the range is empty";
    if (std::ranges::count(_eligible.building(), device) != 0)
        return "it was still building the program";
    if (const std::string obstacle = splitObstacle(*_call); !obstacle.empty())
        return "the job runs unsplit, since " + obstacle;
    if (_call->balancing.takesOneDevice())
        return "the policy takes one device";
    return _call->balancing.kind == Balancing::Kind::Adaptive ? "it would only slow the job"
                                                              : "no work was left for it";
}

double JobPlan::progress() const {
    return static_cast<double>(_itemsDone) / static_cast<double>(std::max<std::uint64_t>(_call->range.items(), 1));
}

} // namespace jcl::plan
