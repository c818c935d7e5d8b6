#include <jcl/plan/recovery/Journal.h>

#include <jcl/plan/geometry/Footprint.h>

#include <utility>

namespace jcl::plan {
namespace {

using AccessKind = HostAccess::Kind;

constexpr double entryBytes = 1024; // the weight of one entry

constexpr double mostWeight = 1 << 30; // beyond which new tasks wait for a checkpoint

bool changesNothing(const TrackedCommand& tracked) {
    const auto* job = std::get_if<RunJob>(&tracked.command);
    return (job != nullptr && job->sharesOnly) || tracked.isHostAccess(AccessKind::Read) || tracked.lendsMemory();
}

bool prints(const TrackedCommand& tracked) {
    const auto* job = std::get_if<RunJob>(&tracked.command);
    return job != nullptr && job->call->source->traits.prints;
}

} // namespace

bool Journal::admits(const Task& task) {
    if (!admitsRead(task))
        return false;
    if (_awaited == _current) {
        _heldForCut = true;
        return false;
    }
    if (_suspectRuns || (!task.tracked.crash.empty() && !_open.empty()))
        return false;
    if (_weight > mostWeight && (_unplanned > 0 || _oldest < _current)) // until a checkpoint can be cut
        return false;
    if (_muted > 0 && !task.tracked.reported && prints(task.tracked)) // an executor cannot tell their output apart
        return false;
    return _reclaimed.empty() ||
           std::ranges::none_of(task.claims, [this](const Claim& claim) { return _reclaimed.contains(claim.buffer); });
}

bool Journal::releases() {
    return _awaited != _current &&
           (std::exchange(_heldForCut, false) || (_awaited < _oldest && std::exchange(_awaited, 0) != 0));
}

Journal::Period Journal::orderDependentIn(BufferId buffer) const {
    const auto marks = _marks.find(buffer);
    return marks == _marks.end() ? 0 : marks->second.orderDependent;
}

bool Journal::any(const Claim& claim, Period Mark::* use) const {
    bool found = false;
    if (const auto marks = _marks.find(claim.buffer); marks != _marks.end())
        marks->second.bytes.visit(claim.bytes,
                                  [&](Interval, const Mark& mark) { found = found || mark.*use >= _oldest; });
    return found;
}

/// Whether the task runs in the client alone, on bytes that no entry depends on. It then only changes the checkpoint.
bool Journal::bypasses(const Task& task) const {
    if (const auto* drop = std::get_if<DropBuffer>(&task.tracked.command))
        return !_marks.contains(drop->buffer);
    if (!std::holds_alternative<HostAccess>(task.tracked.command) &&
        !std::holds_alternative<FillBuffer>(task.tracked.command))
        return false;
    const Claim& claim = task.claims.front();
    return !any(claim, &Mark::written) && (!claim.writes || !any(claim, &Mark::read));
}

bool Journal::start(const Task& task) {
    if (!_members.recovers)
        return true;
    const bool drops = std::holds_alternative<DropBuffer>(task.tracked.command);
    if (!bypasses(task) && (drops || task.tracked.isHostAccess(AccessKind::Write) || task.tracked.lendsMemory()))
        cutIfFree(task);
    else
        checkpointIfDue(&task);
    if (bypasses(task))
        return true;
    if (drops) {
        keepUntilCheckpoint(task.claims.front().buffer);
        return false;
    }

    Entry& entry = _entries.emplace_back(Entry{_current, task.tracked, task.id()});
    _open.emplace_hint(_open.end(), task.id(), Open{&entry});
    _weight += entryBytes;
    _suspectRuns = !task.tracked.crash.empty();
    ++_unplanned;
    _muted += task.tracked.reported && prints(task.tracked) ? 1 : 0;
    if (task.tracked.lendsMemory()) {
        snapshotReclaimed(task.claims.front(), entry);
        return true;
    }
    Period orderDependent = 0;
    for (const Claim& claim : task.claims) {
        if (claim.overwrites)
            continue;
        markRead(claim);
        orderDependent = std::max(orderDependent, orderDependentIn(claim.buffer));
    }
    for (const Claim& claim : task.claims) {
        if (!claim.writes)
            continue;
        markWritten(claim, entry);
        _marks[claim.buffer].orderDependent = std::max(orderDependent, orderDependentIn(claim.buffer));
    }
    if (task.tracked.isHostAccess(AccessKind::Read))
        startRead(task, entry);
    return true;
}

/// Whether a replay from the start of either live period would need the byte's present value.
bool Journal::isInput(const Mark& mark) const {
    return (mark.read == _current && mark.written < _current) || (mark.read >= _oldest && mark.written < _oldest);
}

void Journal::markRead(const Claim& claim) {
    Marks& marks = _marks[claim.buffer];
    marks.last = _current;
    bool fresh = false;
    marks.bytes.visit(claim.bytes, [&](Interval, const Mark& mark) { fresh = fresh || mark.read != _current; });
    if (fresh)
        marks.bytes.update(claim.bytes, [this](Interval, Mark& mark) { mark.read = _current; });
}

void Journal::markWritten(const Claim& claim, Entry& entry) {
    Marks& marks = _marks[claim.buffer];
    marks.writer = entry.task;
    if (!_unverified.empty())
        _rewritten.insert(claim.buffer);
    marks.last = _current;
    bool fresh = false;
    marks.bytes.visit(claim.bytes, [&](Interval run, const Mark& mark) {
        fresh = fresh || mark.seen != TaskId();
        if (mark.written == _current)
            return;
        std::ranges::move(Snapshot::take(_memory, _schedule, _options, claim.buffer, run, isInput(mark)),
                          std::back_inserter(entry.before));
        fresh = true;
    });
    if (fresh)
        marks.bytes.update(claim.bytes, [this](Interval, Mark& mark) { mark = {mark.read, _current}; });
}

/// The application may change or free reclaimed memory, so a rollback will run the earlier entries on a copy.
void Journal::snapshotReclaimed(const Claim& claim, Entry& entry) {
    _reclaimed.insert(claim.buffer);
    _marks[claim.buffer].bytes.visit(everything, [&](Interval run, const Mark& mark) {
        _weight += std::max(mark.read, mark.written) >= _oldest ? static_cast<double>(run.size()) : 0;
        if (isInput(mark))
            std::ranges::move(Snapshot::take(_memory, _schedule, _options, claim.buffer, run, true),
                              std::back_inserter(entry.before));
    });
}

void Journal::keepUntilCheckpoint(BufferId buffer) {
    _entries.push_back({_current, {DropBuffer{buffer}}});
    const BufferRecord& record = _memory.windows.buffer(buffer);
    const bool onlyAddresses = record.startsAsZeros && record.host->lastWrite == InstructionId(); // as with a temporary
    _weight += entryBytes + (static_cast<double>(record.host->bytes.size()) / (onlyAddresses ? 1024 : 1));
    _marks.erase(buffer);
    _memory.windows.clear(buffer);
}

/// Only its plan tells whether a job merges. No task that uses its results has started yet.
void Journal::markOrder(const Task& task, Entry& entry) {
    std::shared_ptr<const KernelCall>& call = std::get<RunJob>(entry.tracked.command).call;
    if (task.canStayWhole()) {
        auto whole = makePooled<KernelCall>(*call);
        whole->whyWhole = "it ran unsplit before";
        call = std::move(whole);
    }
    if (!dependsOnOrder(*call))
        return;
    for (const Claim& claim : task.claims) {
        if (claim.writes)
            _marks[claim.buffer].orderDependent = std::max(entry.period, orderDependentIn(claim.buffer));
    }
}

void Journal::planned(const Task& task) {
    const auto open = _open.find(task.id());
    if (open == _open.end() || std::exchange(open->second.planned, true))
        return;
    --_unplanned;
    Entry& entry = *open->second.entry;
    if (std::holds_alternative<RunJob>(entry.tracked.command))
        markOrder(task, entry);
    if (!task.tracked.isHostAccess(AccessKind::Write) && !entry.seen)
        return;
    // A host access is granted only once, so a replay needs a copy of its bytes.
    const Claim& claim = task.claims.front();
    const BufferId copy = Snapshot::copyOf(_memory, _options, claim.buffer, claim.bytes);
    if (entry.seen)
        entry.seen = copy;
    else
        entry.tracked = {CopyBuffers{task.id(), {{copy, {0, claim.bytes.size()}, claim.buffer, claim.bytes.begin}}},
                         true};
    keepUntilCheckpoint(copy);
}

bool Journal::ended(const Task& task) {
    const auto open = _open.find(task.id());
    if (open == _open.end())
        return true;
    planned(task);
    Entry& entry = *open->second.entry;
    const FailurePointer& failure = task.outcome.failure;
    if (failure && failure->recoverable) {
        open->second.running = false;
        ++_parked;
        _faulted = true;
        return false;
    }
    entry.tracked.reported = true;
    entry.tracked.failure = failure;
    entry.tracked.crash.clear();
    _suspectRuns = false;
    _muted -= task.tracked.reported && prints(task.tracked) ? 1 : 0;
    _openBeforeCut -= entry.period < _current ? 1 : 0;
    _open.erase(open);
    if (std::holds_alternative<VerifyRead>(task.tracked.command))
        verified(task.id(), failure);
    if (task.tracked.lendsMemory()) {
        const Claim& claim = task.claims.front();
        // An earlier job that fails later must not spoil these bytes.
        const Window& host = *_memory.windows.buffer(claim.buffer).host;
        if (!failure && task.tracked.isHostAccess(AccessKind::Map))
            _memory.windows.vouch(host, claim.bytes, task.id());
        else if (!failure)
            _memory.windows.written(host, claim.bytes, task.id());
        _reclaimed.erase(claim.buffer);
        _marks.erase(claim.buffer);
        cutIfFree(task);
    }
    return true;
}

TrackedCommand* Journal::commandOf(TaskId task) {
    const auto open = _open.find(task);
    return open == _open.end() ? nullptr : &open->second.entry->tracked;
}

void Journal::watch(const Task& task) {
    _faulted = _faulted || (task.outcome.failure && task.outcome.failure->recoverable && _open.contains(task.id()));
}

void Journal::watch(InstructionId instruction, const Failure& failure) {
    // The cut may lack these bytes.
    _faulted = _faulted || (failure.recoverable && _oldest < _current && instruction > _lastUndone);
}

std::vector<TaskId> Journal::running() const {
    std::vector<TaskId> tasks;
    for (const auto& [task, open] : _open) {
        if (open.running)
            tasks.push_back(task);
    }
    return tasks;
}

std::deque<TrackedCommand> Journal::rollBack() {
    if (!_schedule.allPending().empty())
        _lastUndone = _schedule.allPending().rbegin()->first;
    const std::map<TaskId, std::vector<TrackedCommand>> restoring = prepareReads();
    std::deque<TrackedCommand> commands;
    std::map<BufferId, BufferId> standIns; // for memory that the application has taken back
    const auto placeOf = [&](BufferId buffer) { return standIns.contains(buffer) ? standIns[buffer] : buffer; };
    for (; !_entries.empty(); _entries.pop_back()) { // so that the earliest snapshot of a byte prevails
        auto& [period, tracked, task, before, source, seen] = _entries.back();
        const bool tookBack = tracked.reported && tracked.lendsMemory();
        if (tookBack) {
            const HostAccess& hostAccess = std::get<HostAccess>(tracked.command);
            commands.emplace_front().command =
                DropBuffer{standIns[hostAccess.buffer] = _memory.windows.addOwn(hostAccess.bytes.end)};
        }
        for (const Snapshot& snapshot : before) {
            // The bytes of an unfinished reclaim are unchanged, and may be const.
            if (tookBack || !tracked.lendsMemory())
                snapshot.restore(_memory, placeOf(snapshot.buffer));
            snapshot.drop(_memory);
        }
        if (const auto after = restoring.find(task); after != restoring.end())
            commands.insert(commands.begin(), after->second.begin(), after->second.end());
        if (tracked.reported && changesNothing(tracked))
            continue;
        _recovery.redoneJobs += std::holds_alternative<RunJob>(tracked.command) && !tracked.failure ? 1 : 0;
        tracked.rename(standIns);
        commands.push_front(std::move(tracked));
    }
    _memory.windows.makeFailuresFinal(); // or the same loss would cause rollbacks for ever
    ++_recovery.rollbacks;
    _open.clear();
    _marks.clear();
    _reclaimed.clear();
    _fetching.clear();
    _oldest = ++_current;
    _awaited = 0;
    _unplanned = _muted = _parked = _openBeforeCut = 0;
    _weight = _weightToLookAt = 0;
    _cutAt = _lookAt = _clock.worked;
    _suspectRuns = _faulted = false;
    return commands;
}

} // namespace jcl::plan
