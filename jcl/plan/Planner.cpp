#include <jcl/plan/Planner.h>

#include <jcl/plan/BoxPlan.h>
#include <jcl/plan/BufferPlans.h>
#include <jcl/plan/CopyPlan.h>
#include <jcl/plan/CrashIsolation.h>
#include <jcl/plan/JobPlan.h>

#include <fmt/core.h>

#include <utility>

namespace jcl::plan {
namespace {

constexpr std::size_t lookahead = 64;     // commands that may wait while later ones pass them
constexpr std::size_t mostPending = 4096; // beyond which no command is begun, or that many for every 32 devices

template <class Command>
std::shared_ptr<Task> taskFor(World& world, const Command& command, const TrackedCommand& tracked) {
    if constexpr (std::is_same_v<Command, RunJob>)
        return std::make_shared<JobPlan>(world, command, tracked);
    else if constexpr (std::is_same_v<Command, HostAccess>)
        return std::make_shared<HostAccessPlan>(world, command, tracked);
    else if constexpr (std::is_same_v<Command, FillBuffer>)
        return std::make_shared<FillPlan>(world, command, tracked);
    else if constexpr (std::is_same_v<Command, CopyBuffers>)
        return std::make_shared<CopyPlan>(world, command, tracked);
    else if constexpr (std::is_same_v<Command, CopyBox>)
        return std::make_shared<BoxPlan>(world, command, tracked);
    else
        return std::make_shared<DropPlan>(world, command, tracked);
}

} // namespace

void Planner::apply(const LogEntry& entry) {
    _world.now = entry.seconds;
    restoreMemory();
    std::visit([this](const auto& event) { take(event); }, entry.event);
    advance();
    const std::vector<TaskId> overdue = _watchdog.look();
    for (const TaskId id : overdue) {
        if (const Task* task = find(id))
            cancel(id, fmt::format("the job was cancelled at its time limit of {:g} s",
                                   std::get<RunJob>(task->tracked.command).call->limitSeconds));
    }
    if (!overdue.empty())
        advance();
    dismissDrained();
}

/// Whoever took a device's memory may have given it back by now.
void Planner::restoreMemory() {
    constexpr double pauseSeconds = 30;
    if (!_refusedAt || _world.now < *_refusedAt + pauseSeconds || !_tasks.empty())
        return;
    _refusedAt.reset();
    for (const DeviceId device : _world.members.present())
        _world.members[device].info.memoryBytes += std::exchange(_world.members[device].withheld, 0);
}

void Planner::take(const AddBuffer& command) {
    _world.windows.addBuffer(command);
}

void Planner::take(const LoadProgram& command) {
    _world.programs.load(command.source, command.devices);
}

void Planner::enter(const TrackedCommand& tracked, Tasks::iterator before) {
    const auto task =
        std::visit([&](const auto& command) { return taskFor(_world, command, tracked); }, tracked.command);
    _unplanned.insert(before, task);
    if (task->id() == TaskId())
        return;
    _tasks.emplace_hint(_tasks.end(), task->id(), task);
    _world.oldestTask = _tasks.begin()->first;
    if (tracked.failure)
        task->fail(tracked.failure);
    else if (const auto* job = std::get_if<RunJob>(&tracked.command);
             job && job->call->limitSeconds > 0 && !tracked.reported)
        _watchdog.limit(task->id(), job->call->limitSeconds);
}

void Planner::take(const CancelJob& command) {
    cancel(command.task, "the job was cancelled");
}

void Planner::cancel(TaskId id, const std::string& reason) {
    Task* task = find(id);
    TrackedCommand* again = _journal.commandOf(id);
    if (task != nullptr ? task->tracked.reported : again == nullptr || again->reported)
        return;
    const FailurePointer failure = makeFailure(Failure::Cause::Cancelled, reason, id);
    if (again != nullptr)
        again->failure = failure;
    if (task != nullptr)
        task->fail(failure);
    _watchdog.cancelled(id);
}

void Planner::take(const MemberJoined& observation) {
    const DeviceId device = _world.members.add(observation);
    _world.costs.addDevice(observation.info, observation.roundTripSeconds);
    _world.peers.joined(device);
    if (_world.safeguards.recovers && !observation.info.isLocal() && !std::exchange(_world.recovers, true)) {
        for (auto& [id, buffer] : _world.windows.buffers()) // the first checkpoint
            _world.mover.fetch(*buffer.host, buffer.host->bytes, {});
    }
    for (const auto& [id, task] : _tasks) {
        if (!task->outcome.deviceStats.empty())
            task->outcome.deviceStats.emplace_back();
        task->memberJoined(device);
    }
}

void Planner::take(const MemberLost& observation) {
    Member& member = _world.members[observation.device];
    member.gone = true;
    _world.costs.history.removeDevice(observation.device);
    _world.peers.lost(observation.device);
    _leaving.erase(observation.device);
    if (!member.lost.empty()) // it was leaving, so only its instructions in flight are at stake
        return;
    member.lost =
        observation.reason + (observation.crashed && !_world.recovers ? suspectsOn(_world, observation.device) : "");
    _world.lastLoss = _world.now;
    if (_world.recovers && !member.dismissed) {
        _world.programs.lost(observation);
        if (isolateCrash(_world, _journal, _tasks, observation)) {
            for (const auto& waiting : _unplanned) // the other suspects
                waiting->tracked.crash.clear();
        }
    }
    const auto failure = member.loss({}, observation.device);
    for (const auto& [id, task] : _tasks) {
        task->memberLost(observation.device, failure);
        _journal.watch(*task);
    }
    for (const WindowId id : std::set(_world.windows.windowsOn(observation.device)))
        _world.windows.release(_world.windows.at(id), failure);
}

void Planner::take(const MemberLeaving& observation) {
    Member& member = _world.members[observation.device];
    if (!member.lost.empty())
        return;
    for (const auto& [id, task] : _tasks) {
        task->memberLeaves(observation.device, observation.reason);
        _journal.watch(*task);
    }
    for (const WindowId id : std::set(_world.windows.windowsOn(observation.device)))
        _world.allocator.evict(_world.windows.at(id), {});
    member.lost = observation.reason;
    _world.lastLoss = _world.now;
    _leaving.insert(observation.device);
}

void Planner::dismissDrained() {
    std::erase_if(_leaving, [this](DeviceId device) {
        const auto& allPending = _world.schedule.allPending();
        if (std::any_of(allPending.rbegin(), allPending.rend(), [&](const auto& entry) {
                return entry.second.device == device || entry.second.peer == device;
            }))
            return false;
        _world.output.dismissed.push_back({device, _world.members[device].lost});
        return true;
    });
}

void Planner::take(const PeersDisconnected& observation) {
    _world.peers.parted(observation.first, observation.second);
}

void Planner::take(const InstructionsEnded& observation) {
    for (const Completion& completion : observation.completions)
        _world.schedule.report(completion);
    while (const auto completion = _world.schedule.nextToRetire())
        retire(*completion);
}

FailurePointer Planner::failureOf(const PendingInstruction& pending, const std::string& error) const {
    if (pending.device == hostDevice)
        return makeFailure(Failure::Cause::Device, error, pending.owner.task);
    const Member& member = _world.members[pending.device];
    const std::string message = member.info.label() + ": " + (member.gone ? member.lost : error);
    if (member.gone || pending.kind == PendingInstruction::Kind::Send ||
        pending.kind == PendingInstruction::Kind::Receive ||
        (pending.kind == PendingInstruction::Kind::Allocate && _world.recovers))
        return makeLoss(message, pending.owner.task, pending.device);
    return makeFailure(Failure::Cause::Device, message, pending.owner.task, pending.device);
}

void Planner::retire(const Completion& completion) {
    const InstructionId id = completion.id;
    if (const PendingInstruction& pending = _world.schedule.at(id); pending.kind == PendingInstruction::Kind::Build) {
        _world.programs.built(completion);
    } else if (pending.kind == PendingInstruction::Kind::ConnectPeer) {
        _world.peers.met(pending.device, pending.peer, completion.error.empty());
    } else if (!completion.error.empty() && !pending.failure) {
        _world.schedule.fail({id}, failureOf(pending, completion.error));
        if (pending.kind == PendingInstruction::Kind::Allocate && _world.recovers && pending.device != hostDevice) {
            _world.members[pending.device].refuses(_world.windows.bytesOn(pending.device));
            _refusedAt = _world.now;
        }
        if (pending.peer != hostDevice) // the next attempt goes through the client
            _world.peers.parted(pending.device, pending.peer);
    }
    const PendingInstruction pending = _world.schedule.retire(id);
    if (pending.failure) {
        forgetEffects(id, pending);
        _journal.watch(id, *pending.failure);
    } else {
        countTransfer(pending, completion.seconds);
    }
    if (pending.job && completion.endedAt != 0) {
        Outcome& outcome = pending.job->outcome;
        const double end = _world.members[pending.device].clock.place(completion.endedAt, _world.now);
        outcome.startedAt = std::min(end - completion.seconds, outcome.endedAt == 0 ? end : outcome.startedAt);
        outcome.endedAt = outcome.endedAt == 0 ? end : std::max(outcome.endedAt, end);
    }
    if (pending.job)
        pending.job->launchEnded(pending, completion);
    if (Task* task = pending.failure ? find(pending.owner.task) : nullptr) {
        if (pending.owner.waits)
            task->fail(pending.failure);
        _journal.watch(*task);
    }
    if (pending.owner.waits)
        concludeIfEnded(pending.owner.task);
}

void Planner::countTransfer(const PendingInstruction& pending, double seconds) {
    using Kind = PendingInstruction::Kind;
    const bool inward = pending.kind == Kind::Upload || pending.kind == Kind::Receive;
    if (!inward && pending.kind != Kind::Download && pending.kind != Kind::Send)
        return;
    const std::uint64_t bytes = pending.span.size();
    DeviceStats moved;
    (inward ? moved.bytesIn : moved.bytesOut) = bytes;
    moved.bytesRepartitioned = inward && pending.repartitions ? bytes : 0;
    if (pending.peer == hostDevice) { // only these are timed: one between peers may have waited for either
        (inward ? moved.bytesFromClient : moved.bytesToClient) = bytes;
        _world.costs.transferred(pending.device, bytes, seconds, _world.now);
    }
    _world.members[pending.device].total.add(moved);
    if (Task* task = find(pending.owner.task); task != nullptr && !task->outcome.deviceStats.empty())
        task->outcome.deviceStats[pending.device.value].add(moved);
}

void Planner::forgetEffects(InstructionId id, const PendingInstruction& pending) {
    for (const Effect& effect : pending.effects) {
        Window* window = _world.windows.find(effect.window);
        if (window == nullptr)
            continue;
        if (pending.kind == PendingInstruction::Kind::Allocate) {
            _world.windows.release(*window, pending.failure);
            continue;
        }
        window->uses.visit(effect.bytes, [&](Interval run, const Window::Use& use) {
            if (use.writer == id)
                _world.windows.buffer(effect.buffer).directory.lost(run, effect.window, pending.failure);
        });
    }
}

void Planner::advance() {
    do {
        if (_journal.faulted() && !rollBack())
            return;
        for (std::vector<Placer*> unplaced = planAll();
             !unplaced.empty() && !_journal.faulted() && Placer::placeSome(_world, std::move(unplaced));)
            unplaced = planAll();
        if (_world.recovers)
            _journal.tend();
    } while (_journal.faulted() || _journal.releases());
}

/// Stops the tasks that have started. Once they have ended, has all since the checkpoint run again, and returns true.
bool Planner::rollBack() {
    if (!std::exchange(_interrupted, true)) {
        for (const TaskId id : _journal.running()) {
            if (Task& task = *find(id); !task.tracked.isHostAccess(HostAccess::Kind::Write))
                task.fail(makeLoss("a device was lost", id, hostDevice));
        }
        _unplanned.remove_if([](const auto& task) { return task->planned; });
        for (const TaskId id : _journal.running())
            concludeIfEnded(id);
    }
    if (_journal.anyRunning())
        return false;
    _interrupted = false;
    const auto first = _unplanned.begin();
    for (const TrackedCommand& tracked : _journal.rollBack())
        enter(tracked, first);
    return true;
}

/// Returns the jobs that lack nothing but a device.
std::vector<Placer*> Planner::planAll() {
    std::vector<Placer*> unplaced;
    std::vector<Task*> waiting;
    bool trialWaits = false; // for the tasks that have started, so no others may
    for (auto next = _unplanned.begin();
         next != _unplanned.end() && waiting.size() < lookahead && !_journal.faulted();) {
        Task& task = **next;
        if (!task.planned) {
            if (_world.schedule.size() >= mostPending * divideUp(_world.members.size() + 1, 33))
                return {};
            const auto blocker = std::find_if(waiting.rbegin(), waiting.rend(),
                                              [&](const Task* earlier) { return task.conflicts(*earlier); });
            if (blocker != waiting.rend())
                task.blockedBy(**blocker);
            else if (!task.started && (trialWaits || !_journal.admits(task)))
                trialWaits = trialWaits || !task.tracked.crash.empty();
            else if (Placer* placer = task.started ? nullptr : task.awaitsPlace())
                unplaced.push_back(placer);
            else if (std::exchange(task.started, true) || _journal.start(task))
                task.advance();
            else
                task.planned = true;
            _journal.watch(task);
        }
        if (task.planned) {
            refreshPins(task);
            _journal.planned(task);
            concludeIfEnded(task.id());
            next = _unplanned.erase(next);
        } else {
            waiting.push_back(&task);
            ++next;
        }
    }
    return unplaced;
}

/// In a replicated program no other copy counts afterwards, since a shortcut may change the pinned one unseen.
void Planner::refreshPins(const Task& task) {
    for (auto claim = task.claims.begin(); claim != task.claims.end() && _world.anyPins; ++claim) {
        Window* pin = _world.windows.hasBuffer(claim->buffer) ? _world.windows.buffer(claim->buffer).pin : nullptr;
        if (pin == nullptr)
            continue;
        const Interval bytes = claim->bytes.intersection(pin->bytes);
        _world.mover.fetch(*pin, bytes, {{task.id(), true}});
        if (_world.members.replicated())
            _world.windows.buffer(claim->buffer).directory.keepOnly(bytes, pin->id);
    }
}

void Planner::concludeIfEnded(TaskId id) {
    Task* task = find(id);
    if (task == nullptr || !task->planned || _world.schedule.awaitedBy(id) > 0)
        return;
    task->conclude();
    task->outcome.progress = task->outcome.failure ? task->progress() : 1;
    _watchdog.ended(id);
    if (_journal.ended(*task) && !task->tracked.reported)
        _world.output.outcomes.push_back(std::move(task->outcome));
    _tasks.erase(id);
    if (!_tasks.empty())
        _world.oldestTask = _tasks.begin()->first;
}

Task* Planner::find(TaskId id) const {
    const auto found = _tasks.find(id);
    return found == _tasks.end() ? nullptr : found->second.get();
}

} // namespace jcl::plan
