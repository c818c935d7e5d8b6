#include <jcl/plan/Planner.h>

#include <jcl/plan/commands/BoxPlan.h>
#include <jcl/plan/commands/BufferPlans.h>
#include <jcl/plan/commands/CopyPlan.h>
#include <jcl/plan/recovery/CrashIsolation.h>

#include <fmt/core.h>

#include <utility>

namespace jcl::plan {
namespace {

constexpr std::size_t lookahead = 64;     // commands that may wait while later ones pass them
constexpr std::size_t mostPending = 4096; // per 32 devices; beyond so many instructions, planning pauses

} // namespace

Planner::Planner(PlannerOptions options) : _options(std::move(options)) {
    _members.recovers = _options.recovers && _options.expectsWorkers;
    _members.awaitDevicesUntil = _options.patienceSeconds;
    _policies.countUnplanned = [this](const std::function<bool(const KernelCall&)>& belongs) {
        constexpr std::size_t mostLookedAt = 256; // and the rest are taken to be like those
        std::size_t count = 0;
        for (auto task = _unplanned.begin(); task != _unplanned.end() && count < mostLookedAt; ++task, ++count) {
            if (const auto* job = std::get_if<RunJob>(&(*task)->tracked.command);
                job != nullptr && !belongs(*job->call))
                return count;
        }
        return _unplanned.size();
    };
}

std::shared_ptr<Task> Planner::taskFor(const TrackedCommand& tracked) {
    if (const auto* job = std::get_if<RunJob>(&tracked.command))
        return makePooled<JobPlan>(_grid, _services, *job, tracked);
    if (const auto* access = std::get_if<HostAccess>(&tracked.command))
        return makePooled<HostAccessPlan>(_memory, _schedule, _policies, *access, tracked);
    if (const auto* fill = std::get_if<FillBuffer>(&tracked.command))
        return makePooled<FillPlan>(_memory, _policies, _plans, *fill, tracked);
    if (const auto* copy = std::get_if<CopyBuffers>(&tracked.command))
        return makePooled<CopyPlan>(_members, _memory, _policies, _plans, *copy, tracked);
    if (const auto* box = std::get_if<CopyBox>(&tracked.command))
        return makePooled<BoxPlan>(_members, _memory, _policies, *box, tracked);
    if (const auto* read = std::get_if<VerifyRead>(&tracked.command))
        return makePooled<VerifyPlan>(_memory, _schedule, *read, tracked);
    return makePooled<DropPlan>(_memory.windows, std::get<DropBuffer>(tracked.command), tracked);
}

void Planner::apply(const LogEntry& entry) {
    _clock.busy += _tasks.empty() ? 0 : entry.seconds - _clock.now;
    _clock.now = entry.seconds;
    _policies.unfinishedCommands = _tasks.size();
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
    _linkProbes.advance();
}

/// Lifts the limits set after failed allocations, since whoever took the devices' memory may have freed it by now.
void Planner::restoreMemory() {
    constexpr double pauseSeconds = 30;
    if (!_refusedAt || _clock.now < *_refusedAt + pauseSeconds || !_tasks.empty())
        return;
    _refusedAt.reset();
    for (const DeviceId device : _members.present())
        _members[device].info.memoryBytes += std::exchange(_members[device].withheld, 0);
}

void Planner::take(const AddBuffer& command) {
    _memory.windows.addBuffer(command);
}

void Planner::take(const LoadProgram& command) {
    _programs.load(command.source, command.devices);
}

void Planner::enter(const TrackedCommand& tracked, Tasks::iterator before) {
    const auto task = taskFor(tracked);
    _unplanned.insert(before, task);
    if (task->id() == TaskId())
        return;
    _tasks.emplace_hint(_tasks.end(), task->id(), task);
    _memory.windows.setOldestTask(_tasks.begin()->first);
    if (tracked.failure)
        task->fail(tracked.failure);
    else if (const auto* job = std::get_if<RunJob>(&tracked.command);
             job && job->call->limitSeconds > 0 && !tracked.reported)
        _watchdog.limit(task->id(), job->call->limitSeconds);
}

void Planner::take(const NarrowJob& command) {
    if (TrackedCommand* again = _journal.commandOf(command.task))
        again->narrow(*command.call);
    if (Task* task = find(command.task); task != nullptr && !task->planned) {
        task->tracked.narrow(*command.call);
        task->narrowed();
    }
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
    const DeviceId device = _members.add(observation);
    _costs.addDevice(observation, _options.linksAreFast);
    _memory.peers.joined(device);
    if (_options.recovers && !observation.info.isLocal() && !std::exchange(_members.recovers, true)) {
        for (auto& [id, buffer] : _memory.windows.buffers()) // the first checkpoint
            _memory.mover.fetch(*buffer.host, buffer.host->bytes, {});
    }
    for (const auto& [id, task] : _tasks) {
        if (!task->outcome.deviceStats.empty())
            task->outcome.deviceStats.emplace_back();
        task->memberJoined(device);
    }
}

void Planner::take(const MemberLost& observation) {
    Member& member = _members[observation.device];
    member.lost = true;
    _costs.history.removeDevice(observation.device);
    _memory.peers.lost(observation.device);
    _leaving.erase(observation.device);
    if (!member.isPresent()) // it was leaving, so only its pending instructions are at stake
        return;
    member.whyAbsent = observation.reason +
                       (observation.crashed && !_members.recovers ? suspectsOn(_schedule, observation.device) : "");
    _members.awaitDevicesUntil = _clock.now + _options.patienceSeconds;
    if (_members.recovers && !member.dismissed) {
        _programs.lost(observation);
        if (isolateCrash(_members, _schedule, _journal, _tasks, observation)) {
            for (const auto& waiting : _unplanned) // the other suspects are cleared
                waiting->tracked.crash.clear();
        }
    }
    const auto failure = member.loss({}, observation.device);
    for (const auto& [id, task] : _tasks) {
        task->memberLost(observation.device, failure);
        _journal.watch(*task);
    }
    for (const WindowId id : std::set(_memory.windows.windowsOn(observation.device)))
        _memory.windows.release(_memory.windows.at(id), failure);
}

void Planner::take(const MemberLeaving& observation) {
    Member& member = _members[observation.device];
    if (!member.isPresent())
        return;
    for (const auto& [id, task] : _tasks) {
        task->memberLeaves(observation.device, observation.reason);
        _journal.watch(*task);
    }
    for (const WindowId id : std::set(_memory.windows.windowsOn(observation.device)))
        _memory.allocator.evict(_memory.windows.at(id), {});
    member.whyAbsent = observation.reason;
    _members.awaitDevicesUntil = _clock.now + _options.patienceSeconds;
    _leaving.insert(observation.device);
}

void Planner::dismissDrained() {
    std::erase_if(_leaving, [this](DeviceId device) {
        const auto& allPending = _schedule.allPending();
        if (std::any_of(allPending.rbegin(), allPending.rend(), [&](const auto& entry) {
                return entry.second.location == device || entry.second.peer == device;
            }))
            return false;
        _schedule.dismiss(device, _members[device].whyAbsent);
        return true;
    });
}

void Planner::take(const PeersDisconnected& observation) {
    _memory.peers.disconnected(observation.first, observation.second);
}

void Planner::take(const InstructionsEnded& observation) {
    for (const Completion& completion : observation.completions)
        _schedule.report(completion);
    while (const auto completion = _schedule.nextToRetire())
        retire(*completion);
}

FailurePointer Planner::failureOf(const PendingInstruction& pending, const std::string& error) const {
    if (pending.location.isClient())
        return makeFailure(Failure::Cause::Device, error, pending.owner.task);
    const Member& member = _members[pending.location.device()];
    const std::string message = member.info.label() + ": " + (member.lost ? member.whyAbsent : error);
    if (member.lost || pending.kind == PendingInstruction::Kind::Send ||
        pending.kind == PendingInstruction::Kind::Receive ||
        (pending.kind == PendingInstruction::Kind::Allocate && _members.recovers))
        return makeRecoverable(message, pending.owner.task, pending.location.device());
    return makeFailure(Failure::Cause::Device, message, pending.owner.task, pending.location.device());
}

void Planner::retire(const Completion& completion) {
    const InstructionId id = completion.id;
    if (const PendingInstruction& pending = _schedule.at(id); pending.kind == PendingInstruction::Kind::Build) {
        _programs.built(completion);
    } else if (pending.kind == PendingInstruction::Kind::ConnectPeer) {
        _memory.peers.connectEnded(pending.location.device(), pending.peer.device(), completion.error.empty());
    } else if (!completion.error.empty() && !pending.failure) {
        _schedule.fail({id}, failureOf(pending, completion.error));
        if (pending.kind == PendingInstruction::Kind::Allocate && _members.recovers && !pending.location.isClient()) {
            _members[pending.location.device()].refuses(_memory.windows.bytesOn(pending.location.device()));
            _refusedAt = _clock.now;
        }
        if (!pending.peer.isClient()) // the next attempt goes through the client
            _memory.peers.disconnected(pending.location.device(), pending.peer.device());
    }
    const PendingInstruction pending = _schedule.retire(id);
    if (_linkProbes.retired(pending))
        return;
    if (pending.failure) {
        _memory.windows.undo(id, pending);
        _journal.watch(id, *pending.failure);
    } else {
        countTransfer(pending, completion.seconds);
        if (pending.answer)
            *pending.answer = completion.answer;
    }
    if (pending.job && completion.endedAt != 0) {
        Outcome& outcome = pending.job->outcome;
        const double end = _members[pending.location.device()].clock.place(completion.endedAt, _clock.now);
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
    if (pending.peer.isClient()) { // a transfer between peers is not timed: it may have waited for either
        (inward ? moved.bytesFromClient : moved.bytesToClient) = bytes;
        _costs.transferred(pending.location.device(), bytes, seconds, _clock.now);
    }
    _members[pending.location.device()].total.add(moved);
    Task* task = find(pending.owner.task);
    if (task != nullptr && !task->outcome.deviceStats.empty())
        task->outcome.deviceStats[pending.location.device().value].add(moved);
    if (task != nullptr && _options.reports && pending.kind != Kind::Send)
        task->outcome.bytesMoved[pending.owner.buffer] += bytes;
}

void Planner::advance() {
    do {
        if (_journal.faulted() && !rollBack())
            return;
        for (bool placed = true; placed;) {
            const std::vector<Placer*> waiting = planAll();
            if (waiting.empty() || _journal.faulted())
                break;
            placed = Placer::placeSome(_grid, waiting);
            for (const Placer* placer : waiting) {
                if (!placer->placed())
                    _schedule.wakeBy(placer->reviewAt());
            }
        }
        if (_members.recovers)
            _journal.checkpointIfDue();
    } while (_journal.faulted() || _journal.releases());
}

/// Stops the started tasks. Once they have ended, requeues every command since the checkpoint and returns true.
bool Planner::rollBack() {
    if (!std::exchange(_interrupted, true)) {
        for (const TaskId id : _journal.running()) {
            // A read or a write ends by itself, so that its outcome tells whether the application has made it.
            if (Task& task = *find(id); !task.tracked.isHostAccess(HostAccess::Kind::Write) &&
                                        !task.tracked.isHostAccess(HostAccess::Kind::Read))
                task.fail(makeRecoverable("a device was lost", id));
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

/// Advances every task that can advance. Returns the placers of the jobs that wait only for a device.
std::vector<Placer*> Planner::planAll() {
    std::vector<Placer*> unplaced;
    PooledVector<Task*> waiting;
    bool suspectWaits = false; // a crash suspect waits for the started tasks, so no other task may start
    for (auto next = _unplanned.begin();
         next != _unplanned.end() && waiting.size() < lookahead && !_journal.faulted();) {
        Task& task = **next;
        if (!task.planned) {
            if (_schedule.size() >= mostPending * divideUp(_members.size() + 1, 33))
                return {};
            const auto blocker = std::find_if(waiting.rbegin(), waiting.rend(),
                                              [&](const Task* earlier) { return task.conflicts(*earlier); });
            if (blocker != waiting.rend())
                task.blockedBy(**blocker);
            else if (!task.started && (suspectWaits || !_journal.admits(task)))
                suspectWaits = suspectWaits || !task.tracked.crash.empty();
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

/// Brings the pinned windows of the task's buffers up to date.
void Planner::refreshPins(const Task& task) {
    for (const Claim& claim : task.claims) {
        Window* pin = _memory.windows.pinOf(claim.buffer);
        if (pin == nullptr)
            continue;
        const Interval bytes = claim.bytes.intersection(pin->bytes);
        _memory.mover.fetch(*pin, bytes, {{task.id(), true}});
        if (_options.pinsAreExclusive)
            _memory.windows.keepOnly(*pin, bytes);
    }
}

void Planner::concludeIfEnded(TaskId id) {
    Task* task = find(id);
    if (task == nullptr || !task->planned || _schedule.awaitedBy(id) > 0)
        return;
    task->conclude();
    task->outcome.progress = task->outcome.failure ? task->progress() : 1;
    _watchdog.ended(id);
    _unreportedSeconds += task->outcome.elapsedSeconds;
    if (_journal.ended(*task) && !task->tracked.reported)
        _output.outcomes.emplace_back(std::move(task->outcome)).elapsedSeconds = std::exchange(_unreportedSeconds, 0);
    _tasks.erase(id);
    if (!_tasks.empty())
        _memory.windows.setOldestTask(_tasks.begin()->first);
}

Task* Planner::find(TaskId id) const {
    const auto found = _tasks.find(id);
    return found == _tasks.end() ? nullptr : found->second.get();
}

} // namespace jcl::plan
