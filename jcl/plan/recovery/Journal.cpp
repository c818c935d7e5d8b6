#include <jcl/plan/recovery/Journal.h>

#include <utility>

namespace jcl::plan {
namespace {

using AccessKind = HostAccess::Kind;

constexpr Interval everything{0, UINT64_MAX - 1};
constexpr double entryBytes = 1024;      // the weight of one entry
constexpr double leastWeight = 16 << 20; // that forces a checkpoint
constexpr double mostWeight = 1 << 30;   // beyond which new tasks wait for a checkpoint
constexpr double leastSeconds = 0.5;     // of work between two checkpoints
constexpr double workPerFetch = 20;      // so that checkpoints take at most 5%

bool changesNothing(const TrackedCommand& tracked) {
    const auto* job = std::get_if<RunJob>(&tracked.command);
    return (job != nullptr && job->sharesOnly) || tracked.isHostAccess(AccessKind::Read) ||
           tracked.isHostAccess(AccessKind::Reclaim);
}

bool prints(const TrackedCommand& tracked) {
    const auto* job = std::get_if<RunJob>(&tracked.command);
    return job != nullptr && job->call->source->traits.prints;
}

bool dependsOnOrder(const TrackedCommand& tracked) {
    const auto* job = std::get_if<RunJob>(&tracked.command);
    if (job == nullptr)
        return false;
    const auto& functions = job->call->source->traits.orderDependent;
    return functions.contains(job->call->functionName()) || functions.contains("");
}

} // namespace

bool Journal::admits(const Task& task) {
    if (task.tracked.isHostAccess(AccessKind::Read) || task.tracked.isHostAccess(AccessKind::Reclaim)) {
        const Claim& claim = task.claims.front();
        if (const Period period = unrepeatableIn(claim.buffer); period >= _oldest && any(claim, &Mark::written)) {
            _awaited = std::max(_awaited, period);
            return false;
        }
    }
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

Journal::Period Journal::unrepeatableIn(BufferId buffer) const {
    const auto marks = _marks.find(buffer);
    return marks == _marks.end() ? 0 : marks->second.unrepeatable;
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
    if (!bypasses(task) &&
        (drops || task.tracked.isHostAccess(AccessKind::Write) || task.tracked.isHostAccess(AccessKind::Reclaim)))
        cutIfFree();
    else
        checkpointIfDue();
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
    if (task.tracked.isHostAccess(AccessKind::Reclaim)) {
        snapshotReclaimed(task.claims.front(), entry);
        return true;
    }
    Period unrepeatable = dependsOnOrder(task.tracked) ? _current : 0;
    for (const Claim& claim : task.claims) {
        if (claim.overwrites)
            continue;
        markRead(claim);
        unrepeatable = std::max(unrepeatable, unrepeatableIn(claim.buffer));
    }
    for (const Claim& claim : task.claims) {
        if (!claim.writes)
            continue;
        markWritten(claim, entry);
        _marks[claim.buffer].unrepeatable = std::max(unrepeatable, unrepeatableIn(claim.buffer));
    }
    if (task.tracked.isHostAccess(AccessKind::Read)) {
        markSeen(task.claims.front(), task.id());
        entry.source = _marks[task.claims.front().buffer].writer;
    }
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

void Journal::markSeen(const Claim& claim, TaskId reader) {
    _marks[claim.buffer].bytes.update(claim.bytes, [&](Interval, Mark& mark) {
        if (mark.written >= _oldest && mark.seen == TaskId())
            mark.seen = reader;
    });
}

void Journal::markWritten(const Claim& claim, Entry& entry) {
    Marks& marks = _marks[claim.buffer];
    marks.writer = entry.task;
    marks.last = _current;
    bool fresh = false;
    marks.bytes.visit(claim.bytes, [&](Interval run, const Mark& mark) {
        fresh = fresh || mark.seen != TaskId();
        if (mark.written == _current)
            return;
        std::ranges::move(Snapshot::take(_memory, _options, claim.buffer, run, isInput(mark)),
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
            std::ranges::move(Snapshot::take(_memory, _options, claim.buffer, run, true),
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

void Journal::planned(const Task& task) {
    const auto open = _open.find(task.id());
    if (open == _open.end() || std::exchange(open->second.planned, true))
        return;
    --_unplanned;
    if (!task.tracked.isHostAccess(AccessKind::Write))
        return;
    // A host access is granted only once. After a rollback, the written bytes come from a copy.
    const Claim& claim = task.claims.front();
    const BufferId copy = Snapshot::copyOf(_memory, _options, claim.buffer, claim.bytes);
    open->second.entry->tracked = {
        CopyBuffers{task.id(), {{copy, {0, claim.bytes.size()}, claim.buffer, claim.bytes.begin}}}, true};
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
    if (task.tracked.isHostAccess(AccessKind::Reclaim)) {
        const Claim& claim = task.claims.front();
        if (!failure) // an earlier job that fails later must not spoil these bytes
            _memory.windows.written(*_memory.windows.buffer(claim.buffer).host, claim.bytes, task.id());
        _reclaimed.erase(claim.buffer);
        _marks.erase(claim.buffer);
        cutIfFree();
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

/// Copies the bytes that the application read and the client still holds, and adds the commands that put them back.
void Journal::keepSeen(const Entry& read, std::vector<TrackedCommand>& restoring) {
    const auto& hostAccess = std::get<HostAccess>(read.tracked.command);
    const auto marks = _marks.find(hostAccess.buffer);
    if (marks == _marks.end())
        return;
    std::vector<Interval> seen;
    marks->second.bytes.update(hostAccess.bytes, [&](Interval run, Mark& mark) {
        if (mark.seen == TaskId() || mark.seen > hostAccess.task || mark.written < _oldest)
            return;
        seen.push_back(run);
        mark.seen = {};
    });
    CopyBuffers copy{hostAccess.task, {}};
    for (const Interval run : IntervalSet(std::move(seen)))
        copy.pieces.push_back({Snapshot::copyOf(_memory, _options, hostAccess.buffer, run),
                               {0, run.size()},
                               hostAccess.buffer,
                               run.begin});
    if (!copy.pieces.empty())
        restoring.push_back({copy, true});
    for (const CopyBuffers::Piece& piece : copy.pieces)
        restoring.push_back({DropBuffer{piece.from}});
}

std::deque<TrackedCommand> Journal::rollBack() {
    if (!_schedule.allPending().empty())
        _lastUndone = _schedule.allPending().rbegin()->first;
    std::map<TaskId, std::vector<TrackedCommand>> restoring; // by the task that they follow
    for (const Entry& entry : _entries) {
        if (entry.tracked.reported && !entry.tracked.failure && entry.tracked.isHostAccess(AccessKind::Read))
            keepSeen(entry, restoring[entry.source]);
    }
    std::deque<TrackedCommand> commands;
    std::map<BufferId, BufferId> standIns; // for memory that the application has taken back
    const auto placeOf = [&](BufferId buffer) { return standIns.contains(buffer) ? standIns[buffer] : buffer; };
    for (; !_entries.empty(); _entries.pop_back()) { // so that the earliest snapshot of a byte prevails
        auto& [period, tracked, task, before, source] = _entries.back();
        const bool tookBack = tracked.reported && tracked.isHostAccess(AccessKind::Reclaim);
        if (tookBack) {
            const HostAccess& hostAccess = std::get<HostAccess>(tracked.command);
            commands.emplace_front().command =
                DropBuffer{standIns[hostAccess.buffer] = _memory.spares.make(hostAccess.bytes.end)};
        }
        for (const Snapshot& snapshot : before) {
            // The bytes of an unfinished reclaim are unchanged, and may be const.
            if (tookBack || !tracked.isHostAccess(AccessKind::Reclaim))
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

/// Calls `visitor(BufferRecord&, Interval, const Directory::Entry&)` for what this period has written.
template <class Visitor> void Journal::visitChanges(Visitor visitor) {
    for (const auto& [id, marks] : _marks) {
        BufferRecord& buffer = _memory.windows.buffer(id);
        marks.bytes.visit(everything, [&](Interval bytes, const Mark& mark) {
            if (mark.written == _current)
                buffer.directory.visit(bytes, [&](Interval run, const auto& entry) { visitor(buffer, run, entry); });
        });
    }
}

Journal::Changes Journal::changes() {
    Changes all;
    std::map<DeviceId, double> away;
    visitChanges([&](const BufferRecord& buffer, Interval run, const Directory::Entry& entry) {
        const auto bytes = static_cast<double>(run.size());
        all.bytes += bytes;
        ++all.runs;
        if (entry.fillPattern || entry.holders.empty() || entry.heldBy(buffer.host->id))
            return;
        all.allInClient = false;
        away[_memory.windows.at(entry.holders.front()).location.device()] += bytes;
    });
    all.secondsToFetch = _costs.transferSeconds(away);
    return all;
}

void Journal::cutIfFree() {
    constexpr std::size_t mostBuffers = 64; // since each is looked at
    constexpr std::size_t runsPerCommand = 16;
    commitIfEnded();
    if (_faulted || _oldest < _current || !_open.empty() || _marks.size() > mostBuffers)
        return;
    if (_chancesToSkip > 0) {
        --_chancesToSkip;
        return;
    }
    if (const Changes all = changes(); all.allInClient)
        cut();
    else // so that looking costs each command the same, however many came before it
        _chancesToSkip = all.runs / runsPerCommand;
}

void Journal::checkpointIfDue() {
    commitIfEnded();
    if (_faulted || _oldest < _current || _unplanned > 0)
        return;
    const bool awaited = _awaited == _current;
    if (!awaited && (_entries.empty() || (_clock.worked < std::max(_lookAt, _cutAt + leastSeconds) &&
                                          _weight < std::max(_weightToLookAt, leastWeight))))
        return;
    const Changes all = changes();
    if (awaited || _weight > std::max(all.bytes, leastWeight) ||
        _clock.worked - _cutAt >= std::max(leastSeconds, workPerFetch * all.secondsToFetch)) {
        _recovery.checkpoints += all.allInClient ? 0 : 1;
        return cut();
    }
    _lookAt = _clock.worked + (leastSeconds / 4);
    _weightToLookAt = _weight + (leastWeight / 4);
}

void Journal::cut() {
    std::map<BufferRecord*, std::vector<Interval>> wanted;
    std::vector<BufferRecord*> order; // which must not depend on addresses
    visitChanges([&](BufferRecord& buffer, Interval run, const Directory::Entry& entry) {
        _faulted = _faulted || (entry.spoiled && entry.spoiled->recoverable);
        if (entry.spoiled || entry.fillPattern)
            return;
        if (wanted[&buffer].empty())
            order.push_back(&buffer);
        wanted[&buffer].push_back(run);
    });
    if (_faulted)
        return;
    for (BufferRecord* buffer : order) {
        const IntervalSet bytes(std::move(wanted[buffer]));
        _memory.mover.fetch(*buffer->host, bytes, {});
        for (const Interval run : bytes)
            buffer->host->uses.visit(run, [this](Interval, const Uses::Use& use) { _fetching.push_back(use.writer); });
    }
    ++_current;
    _openBeforeCut = _open.size();
    _chancesToSkip = 0;
    _weight = _weightToLookAt = 0;
    _cutAt = _clock.worked;
    commitIfEnded();
}

void Journal::commitIfEnded() {
    while (!_fetching.empty() && !_schedule.isPending(_fetching.back()))
        _fetching.pop_back();
    if (_faulted || _oldest == _current || _openBeforeCut > 0 || !_fetching.empty())
        return;
    for (; !_entries.empty() && _entries.front().period < _current; _entries.pop_front()) {
        const Entry& entry = _entries.front();
        for (const Snapshot& snapshot : entry.before)
            snapshot.drop(_memory);
        if (const auto* drop = std::get_if<DropBuffer>(&entry.tracked.command))
            _memory.windows.dropBuffer(drop->buffer);
    }
    _oldest = _current;
    std::erase_if(_marks, [this](const auto& marks) { return marks.second.last < _oldest; });
}

} // namespace jcl::plan
