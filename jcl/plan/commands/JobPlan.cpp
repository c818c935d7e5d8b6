#include <jcl/plan/commands/JobPlan.h>

#include <jcl/plan/commands/AloneTime.h>
#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/policy/AdaptivePolicy.h>
#include <jcl/plan/policy/Pieces.h>

#include <utility>

namespace jcl::plan {

JobPlan::JobPlan(const GridView& grid, const JobServices& services, const RunJob& command, const TrackedCommand& given)
    : Task(command.task, given), _grid(grid), _services(services), _call(command.call), _sharesOnly(command.sharesOnly),
      _eligible(grid, services.programs, services.costs, _call, *this) {
    if (given.crash.empty())
        _reused = services.plans.find(given.command);
    if (!_reused)
        _eligible.listDevices();
    outcome.deviceStats.resize(grid.members.size());
    if (_call->keepsOrder())
        serialQueue = SerialQueue{_call->anyDevice ? std::nullopt : std::optional(_call->devices.front())};
    const Interval steps{0, _call->range.items() == 0 ? 0 : _call->range.steps()};
    for (const CallArgument& argument : _call->arguments) {
        if (!argument.isBuffer())
            continue;
        const BufferAccess& access = argument.access;
        const Interval hull = accessedBytes(access, _call->range, steps).hull();
        claims.push_back({access.buffer, hull, access.writes() && !_sharesOnly,
                          access.mode == AccessMode::Overwrite && !_sharesOnly &&
                              writtenBytes(access, _call->range, steps).size() == hull.size()});
        _inPlace.push_back(grid.windows.buffer(access.buffer).memory);
    }
    for (const Reducing::Object& object : _call->reducing.objects) {
        claims.push_back({object.buffer, {0, object.bufferBytes}, !_sharesOnly, !_sharesOnly && !object.accumulates});
        _inPlace.push_back(grid.windows.buffer(object.buffer).memory);
    }
}

bool JobPlan::reusesPlan() {
    if (_reused && !_services.plans.holds(*_reused)) {
        _reused.reset();
        _eligible.listDevices();
    }
    return _reused != nullptr;
}

void JobPlan::runAsBefore() {
    _eligible.reuse(_reused->work);
    const DeviceId device = _reused->instructions.front().location.device();
    if (work().units == 1)
        _placer.placement = {_call, device, _reused->reason};
    const double secondsPerItem = _services.costs.speed(work().key, device).secondsPerItem();
    _chunks.repeat(*_reused, secondsPerItem * static_cast<double>(_call->range.items()));
    planned = _runsWhole = true;
    noteUses();
}

Placer* JobPlan::awaitsPlace() {
    if (reusesPlan() || outcome.failure || !tracked.crash.empty() || _eligible.devices().size() == 1 ||
        _call->range.items() == 0 || _call->indirection)
        return nullptr;
    _eligible.update();
    const bool hasChoice = _eligible.suitable().size() + _eligible.building().size() > 1;
    if (!hasChoice || !isPlacedWhole() || _placer.placed())
        return nullptr;
    if (work().units == 1)
        _services.policies.loop.review(_grid, _services.policies, _eligible, _mapping);
    return _placer.placeIfTiny() ? nullptr : &_placer;
}

void JobPlan::advance() {
    _begun = true;
    if (outcome.failure)
        return spoil();
    if (_reused) // `awaitsPlace` has just checked it
        return runAsBefore();
    const bool empty = _call->range.items() == 0;
    planned = empty && (_sharesOnly || !_call->reduces());
    if (planned || !narrowByIndices())
        return;

    _eligible.update();
    if (_eligible.suitable().empty()) {
        if (_eligible.building().empty() && _eligible.awaitsDevices())
            _services.schedule.wakeBy(_services.members.awaitDevicesUntil);
        else if (_eligible.building().empty())
            fail(_eligible.noneLeft());
        return;
    }
    if (!_issued) {
        if (empty)
            planned = true;
        else
            decide();
        _issued = planned;
        if (planned && !_sharesOnly && !outcome.failure && _call->reduces())
            _partials.finish();
    }
    if (_issued && _copies.inUse() && !outcome.failure)
        planned = _copies.putTogether() || outcome.failure;
}

bool JobPlan::narrowByIndices() {
    if (!_call->indirection || _sharesOnly)
        return true;
    if (!_indices)
        _indices = std::make_unique<IndexBounds>(_services.memory, _services.schedule, id(), _call);
    const auto narrowed = _indices->narrowed();
    if (narrowed)
        _eligible.narrow(_call = narrowed);
    return narrowed != nullptr;
}

void JobPlan::decide() {
    if (!_dynamic) { // once dynamic scheduling has begun, it only has to advance
        _mapping = LayoutMapping(_grid, work());
        const bool built = _eligible.building().empty();
        if (isPlacedWhole())
            runWhole();
        else if (!built && !_eligible.mayRunDynamically(_grid))
            return; // only dynamic scheduling can take in a device whose build ends later
        else if (_call->balancing.isAdaptive() && !_sharesOnly)
            decideAdaptively();
        else if (built)
            decideStatically();
    }
    if (_dynamic && !planned && _dynamic->advance())
        planned = true;
    if (planned && !_sharesOnly)
        noteUses();
}

void JobPlan::noteUses() {
    for (const CallArgument& argument : _call->arguments) {
        if (!argument.isBuffer())
            continue;
        BufferHints& buffer = _services.policies.edit(argument.access.buffer);
        buffer.jobsSinceHostAccess += firstToName(*_call, argument) ? 1 : 0;
        buffer.changes += argument.access.writes() ? 1 : 0;
    }
    if (outcome.failure)
        return;
    LoopPolicy& loop = _services.policies.loop;
    if (!_reused && !loop.keepsUnsplit(work()))
        _mapping.apply(_services.policies, work());
    if (isPriced()) {
        loop.planned({.work = work(), .afterWait = _eligible.afterWait});
        _services.costs.history.count(work());
        if (loop.homeFor(work()))
            _services.costs.history.setHome(work().key.program, loop.onlyDevice());
    }
}

void JobPlan::runWhole() {
    if (!_placer.placed())
        _placer.placeNow();
    const DeviceId device = _placer.placement.device;
    if (!_placer.placed())
        _services.schedule.wakeBy(_placer.reviewAt());
    else if (_call->awaitsFootprints && _eligible.find(device)->isWorthChunks(work()))
        runDynamically({.startsAlone = true, .included = {device}});
    else
        run({{device, work().all()}});
}

void JobPlan::decideAdaptively() {
    if (!_eligible.mayRunDynamically(_grid) && !_measured) { // so probes must measure the speeds
        const auto known = [this](const Candidate& one) {
            return _services.costs.speed(work().key, one.device).known();
        };
        _probing = _probing || !std::ranges::all_of(_eligible.suitable(), known);
        const auto shares = _probing ? decideWeights() : std::nullopt;
        if (outcome.failure || (_probing && !shares))
            return;
        if (!std::ranges::all_of(_eligible.suitable(), known))
            return run(partitionBy(shares.value(), work().units, false));
        _measured = true;
    }
    AdaptivePolicy::Decision decision = AdaptivePolicy(_grid, _services.policies, _eligible, _mapping).decide();
    _chunks.start(decision.probes);
    if (decision.prefetch)
        _chunks.prefetch(*_eligible.find(decision.prefetch->part.device), *decision.prefetch);
    if (decision.askAt)
        _services.schedule.wakeBy(*decision.askAt);
    if (decision.setup)
        runDynamically(std::move(*decision.setup));
    else if (!decision.partition.empty())
        run(decision.partition);
}

void JobPlan::runDynamically(ChunkScheduler::Setup setup) {
    if (!_mapping.isPart())
        _mapping = setup.initialParts.empty() ? LayoutMapping()
                                              : LayoutMapping(_services.policies, work(), setup.initialParts, false);
    _dynamic = std::make_unique<DynamicRun>(_grid, _eligible, _services.schedule, _chunks, std::move(setup));
}

void JobPlan::decideStatically() {
    const Balancing& balancing = _call->balancing;
    if (balancing.inChunks() && !_sharesOnly && _grid.options.mostDynamicDevices > 0)
        return runDynamically({fixedChunkSizes(_eligible)});
    const auto shares = decideWeights();
    if (!shares || outcome.failure)
        return;
    const Partition partition = partitionBy(*shares, work().units, true);
    if (partition.empty())
        return fail(
            makeFailure(Failure::Cause::Device, "every device that can run the job was given a speed of 0", id()));
    if (!_sharesOnly)
        return run(balancing.kind == Balancing::Kind::Proportional && balancing.speeds.empty()
                       ? steadied(_grid, _eligible, _mapping, partition)
                       : partition);
    for (const auto& [device, span] : partition)
        outcome.shares.push_back({device, work().stepsOf(span)});
    planned = true;
}

std::optional<std::vector<Weight>> JobPlan::decideWeights() {
    if (!_call->balancing.takesOneDevice()) {
        _chunks.start(probesForShares(_grid, _eligible));
        return weightsFor(_grid, _eligible);
    }
    _placer.placeBy(_call->balancing.kind);
    const DeviceId device = _placer.placement.device;
    if (!_sharesOnly)
        _services.policies.nextInRotation = {device.value + 1};
    return std::vector<Weight>{{device, 1}};
}

void JobPlan::run(const Partition& partition) {
    // A job over a part of the data, such as a border, does not set the layout of all of it.
    if (!_mapping.isPart() && (!_mapping.exact() || _mapping.partition(work()) != partition))
        _mapping = LayoutMapping(_services.policies, work(), partition, true);

    _runsWhole = partition.size() == 1;
    if (!_runsWhole)
        _chunks.shareBuffers();
    for (const auto& [device, span] : partition) {
        for (Chunk& piece : piecesOf(_grid, work(), *_eligible.find(device), span)) {
            piece.layout = _mapping.layout();
            if (isPlacedWhole())
                piece.expectedSeconds = _placer.expectedSeconds();
            if (outcome.failure)
                break;
            if (piece.span == work().all() && _eligible.building().empty() && tracked.crash.empty() &&
                _placer.placement.reason != Placement::Reason::Exploring && _services.plans.wants(work(), device))
                startAndRemember(piece);
            else
                _chunks.start(piece);
        }
    }
    planned = true;
}

void JobPlan::startAndRemember(const Chunk& whole) {
    const auto issued = _services.memory.windows.record([&] { _chunks.start(whole); });
    if (!outcome.failure) // then the launch comes last, after the transfers that this job alone needed
        _services.plans.add({RunJob{{}, _call}, {issued.back()}, work(), _placer.placement.reason});
}

void JobPlan::fetchToClient(const Claim& claim, TaskId reader) {
    if (_dynamic)
        _dynamic->fetchToClient(claim, reader);
}

void JobPlan::learn(DeviceId device, std::uint64_t items, double seconds, double ownSeconds) {
    _services.costs.ran(work().key, device, items, seconds, _services.clock.worked);
    const double part = static_cast<double>(items) / static_cast<double>(work().range.items());
    if (ownSeconds >= _grid.options.tuning.tellingSeconds || part >= 0.125)
        _services.costs.history.ran(work(), device, ownSeconds / part);
}

void JobPlan::launchEnded(const PendingInstruction& pending, const Completion& completion) {
    const InstructionId id = completion.id;
    const double seconds = completion.seconds;
    const double ownSeconds = seconds / (1 + completion.contention);
    const DeviceId device = pending.location.device();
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
        --_services.members[device].orphanedChunks;
        if (seconds > 0 && !pending.failure)
            learn(device, items, seconds, ownSeconds);
        return;
    }
    if (pending.failure)
        return;
    for (DeviceStats* stats : {&outcome.deviceStats[device.value], &_services.members[device].total}) {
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

void JobPlan::narrowed() {
    _eligible.narrow(_call = std::get<RunJob>(tracked.command).call);
    if (_call->whyWhole.empty())
        _placer.placement = {};
}

void JobPlan::memberJoined(DeviceId device) {
    if (!planned && !_reused && _call->anyDevice)
        _eligible.addDevice(device);
}

void JobPlan::memberLeaves(DeviceId device, const std::string& reason) {
    if (planned || _eligible.find(device) == nullptr)
        return;
    if (!tracked.crash.empty()) // a crash suspect has excluded all other devices, so it must start again
        return fail(makeRecoverable(reason, id(), device));
    if (_call->reduces())
        _partials.park(device);
    exclude(device, reason);
}

/// Finished chunks are lost with the device. Those that still run fail the job later, through their completions.
void JobPlan::memberLost(DeviceId device, const FailurePointer& failure) {
    const bool suspectThere = !tracked.crash.empty() && _eligible.find(device) != nullptr;
    if (outcome.deviceStats[device.value].items > 0 || suspectThere)
        fail(failure);
    else if (!planned && _eligible.find(device) != nullptr)
        exclude(device, _services.members[device].whyAbsent);
}

void JobPlan::spoil() {
    planned = true;
    if (_dynamic)
        _dynamic->abandon();
    _services.schedule.fail(_services.schedule.launchesOf(id()), outcome.failure);
    _partials.abandon();
    _copies.abandon();
    for (const Reducing::Object& object : _call->reducing.objects) {
        if (!_sharesOnly)
            _services.memory.windows.spoil(object.buffer, {0, object.bufferBytes}, id(), outcome.failure);
    }
    for (const CallArgument& argument : _call->arguments) {
        if (!argument.isBuffer() || _sharesOnly || _call->range.items() == 0)
            continue;
        for (const Strided& bytes : writtenBytes(argument.access, _call->range, {0, _call->range.steps()}))
            _services.memory.windows.spoil(argument.access.buffer, bytes, id(), outcome.failure);
    }
}

void JobPlan::conclude() {
    outcome.elapsedSeconds = _services.clock.jobEnded(_eligible.submittedAt);
    if (_grid.options.reports && !_sharesOnly && _call->range.items() > 0)
        outcome.call = _call;
    outcome.placement = std::move(_placer.placement);
    if (isPriced())
        _services.policies.loop.ended(work(), outcome);
    for (DeviceId device; device.value < outcome.deviceStats.size(); ++device.value) {
        DeviceStats& stats = outcome.deviceStats[device.value];
        stats.lost = _services.members[device].whyAbsent;
        if (stats.items > 0) {
            if (_call->only.empty())
                learn(device, stats.items, stats.busySeconds, stats.ownSeconds);
            if (isPriced())
                _services.costs.tookPart(work(), device, stats.items, stats.busySeconds, _services.clock.worked);
            stats.leftOut.clear();
        } else if (stats.leftOut.empty()) {
            stats.leftOut = whyIdle(device);
        }
    }
    if (outcome.call && work().call) {
        const AloneTime alone(_grid, _eligible, outcome, _services.clock.overhead);
        for (DeviceId device; device.value < outcome.deviceStats.size(); ++device.value)
            outcome.deviceStats[device.value].aloneSeconds =
                _eligible.couldRun(device) || _reused ? alone.on(device) : 0;
    }
}

std::string JobPlan::whyIdle(DeviceId device) const {
    if (!_services.members[device].isPresent())
        return _services.members[device].whyAbsent;
    if (_reused ? !_call->anyDevice && std::ranges::count(_call->devices, device) == 0
                : std::ranges::count(_eligible.devices(), device) == 0)
        return "it is not one of the job's devices";
    if (_call->range.items() == 0)
        return "the range is empty";
    if (std::ranges::count(_eligible.building(), device) != 0)
        return "it was still building the program";
    if (const std::string obstacle = splitObstacle(*_call); !obstacle.empty())
        return "the job runs unsplit, since " + obstacle;
    if (_call->balancing.takesOneDevice())
        return "the policy takes one device";
    if (_call->merges() && work().units == 1 && work().range.steps() > work().range.groupSteps())
        return "the job runs unsplit, since no two free devices have room for a copy of what it writes";
    if (!_call->balancing.isAdaptive())
        return "no work was left for it";
    const bool isUntimed = !_services.costs.isNear(device) && !_services.costs.speed(work().key, device).known();
    return isUntimed ? "timing it across the network has not seemed worth the cost" : "it would only slow the job";
}

bool JobPlan::canStayWhole() const {
    return _runsWhole && _call->merges() && _call->whyWhole.empty() && _call->balancing.isAdaptive() &&
           fitsEasily(*_call, _grid.members, _grid.members.present());
}

double JobPlan::progress() const {
    return static_cast<double>(_itemsDone) / static_cast<double>(std::max<std::uint64_t>(_call->range.items(), 1));
}

} // namespace jcl::plan
