// How the journal keeps a rollback from contradicting what the application has read.

#include <jcl/plan/recovery/Journal.h>

#include <utility>

namespace jcl::plan {

/// Whether the task reads bytes that a replay might not give again.
bool Journal::showsOrder(const Task& task) const {
    return (task.tracked.isHostAccess(AccessKind::Read) || task.tracked.lendsMemory()) &&
           orderDependentIn(task.claims.front().buffer) >= _oldest && any(task.claims.front(), &Mark::written);
}

/// Whether tiny reads can no longer afford to wait for the checkpoint that ends the period.
bool Journal::isCheckpointCostly(Period period) {
    const double spare =
        _options.spareCheckpointSeconds + (_clock.worked * _options.tuning.checkpointShare) - _secondsForReads;
    if (period < _current) { // it is under way
        if (_secondsOfCut > spare)
            return true;
        _secondsForReads += std::exchange(_secondsOfCut, 0);
        return false;
    }
    if (_readsToVerify > 0) {
        --_readsToVerify;
        return true;
    }
    const Changes all = changes();
    if (all.secondsToFetch <= spare)
        return false;
    _readsToVerify = all.runs / runsPerCommand;
    return true;
}

bool Journal::admitsRead(const Task& task) {
    if (!showsOrder(task))
        return true;
    const Claim& claim = task.claims.front();
    const Period period = orderDependentIn(claim.buffer);
    if (task.tracked.isHostAccess(AccessKind::Read) && claim.bytes.size() <= PlannerOptions::tinyReadBytes &&
        _awaited < period && isCheckpointCostly(period))
        return true;
    _awaited = std::max(_awaited, period);
    return false;
}

void Journal::startRead(const Task& task, Entry& entry) {
    if (showsOrder(task)) {
        entry.seen.emplace();
        return;
    }
    markSeen(task.claims.front(), task.id());
    entry.source = _marks[task.claims.front().buffer].writer;
}

void Journal::markSeen(const Claim& claim, TaskId reader) {
    _marks[claim.buffer].bytes.update(claim.bytes, [&](Interval, Mark& mark) {
        if (mark.written >= _oldest && mark.seen == TaskId())
            mark.seen = reader;
    });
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

/// Turns the reads that are to be verified into such commands. Returns the commands that put back the bytes of the
/// other reads, by the task that they follow.
std::map<TaskId, std::vector<TrackedCommand>> Journal::prepareReads() {
    std::map<TaskId, std::vector<TrackedCommand>> restoring;
    for (Entry& entry : _entries) {
        TrackedCommand& tracked = entry.tracked;
        if (tracked.reported && !tracked.failure && tracked.isHostAccess(AccessKind::Read)) {
            const auto read = std::get<HostAccess>(tracked.command);
            if (entry.seen)
                tracked.command = VerifyRead{read.task, read.buffer, read.bytes, *entry.seen};
            else
                keepSeen(entry, restoring[entry.source]);
        }
        if (std::holds_alternative<VerifyRead>(tracked.command))
            _unverified.insert(entry.task);
    }
    return restoring;
}

void Journal::verified(TaskId task, const FailurePointer& failure) {
    if (failure) {
        const FailurePointer cause =
            makeFailure(Failure::Cause::Connection,
                        "a device was lost, and its work cannot be redone: a kernel that depends on the order of its "
                        "atomics gave other results than the program has already read",
                        {});
        for (const BufferId buffer : _rewritten)
            _memory.windows.spoil(buffer, everything, {UINT64_MAX}, cause);
    }
    _unverified.erase(task);
    if (_unverified.empty())
        _rewritten.clear();
}

} // namespace jcl::plan
