#pragma once

#include <jcl/plan/commands/Task.h>
#include <jcl/plan/recovery/Snapshot.h>

#include <deque>

namespace jcl::plan {

/// Records the commands since the last checkpoint, in the order in which they started, for a rollback to redo.
///
/// At a checkpoint the client holds all data. Just before a command first changes a byte that a command has read, a
/// snapshot saves the byte. A period is the commands between two checkpoints. A checkpoint is *cut* in plan order, and
/// takes effect once its period's commands and downloads have ended. So at most two periods are alive.
///
/// A rollback never contradicts what the application has read. A kernel that depends on the order of its atomics would
/// give other results the next time, so reads of its results, or of anything made from them, wait for a checkpoint.
/// Programs poll counters and flags too often for that, so a tiny read whose checkpoint would be costly is *verified*
/// instead: a replay must give the same bytes, or else all that it has written is spoiled.
/// Other kernels differ at most in rounding: once they have run again, the bytes that the application read are copied
/// back over their results, so that all later commands see what the application saw.
class Journal {
public:
    Journal(const PlannerOptions& options, const Clock& clock, const Members& members, const CostModel& costs,
            const Schedule& schedule, Memory& memory)
        : _options(options), _clock(clock), _members(members), _costs(costs), _schedule(schedule), _memory(memory) {}

    [[nodiscard]] const Recovery& recovery() const { return _recovery; }

    /// Whether the task may start now. If it needs a checkpoint first, `checkpointIfDue` will take one.
    [[nodiscard]] bool admits(const Task& task);

    /// Call before the task's first `advance`. Returns false for a drop that must wait until the next checkpoint.
    bool start(const Task& task);
    /// Reports that a started task is fully planned.
    void planned(const Task& task);
    /// Returns false if the task will run again.
    bool ended(const Task& task);

    /// The command as it would run again. Null unless the task has started and has not ended for good.
    [[nodiscard]] TrackedCommand* commandOf(TaskId task);

    /// Requests a rollback if the task has a recoverable failure.
    void watch(const Task& task);
    /// Requests a rollback if the failed instruction may have been fetching data for a checkpoint.
    void watch(InstructionId instruction, const Failure& failure);

    /// Whether it is time to roll back. No task may advance until then.
    [[nodiscard]] bool faulted() const { return _faulted; }
    /// The tasks that must end before the rollback.
    [[nodiscard]] std::vector<TaskId> running() const;
    [[nodiscard]] bool anyRunning() const { return _open.size() > _parked; }
    /// Restores the buffers, clears the journal, and returns the commands to run again.
    std::deque<TrackedCommand> rollBack();

    /// Cuts a checkpoint if one is due, or lets one take effect. While tasks run, a cut that no read waits for is put
    /// off until the `next` task starts, since that may overwrite much of what it would fetch.
    void checkpointIfDue(const Task* next = nullptr);
    /// Whether tasks that `admits` held back for a checkpoint should ask again. Returns true only once each time.
    [[nodiscard]] bool releases();

private:
    using Period = std::uint64_t;
    using AccessKind = HostAccess::Kind;
    static constexpr Interval everything{0, UINT64_MAX - 1};
    static constexpr std::size_t runsPerCommand = 16; // that a search of the changes may visit, on average

    struct Entry {
        Period period;
        TrackedCommand tracked;
        TaskId task = {};
        std::vector<Snapshot> before = {}; // of the bytes that the command changes or reclaims
        TaskId source = {};                // of a read: the last task before it that wrote to its buffer
        std::optional<BufferId> seen = {}; // of a read to be verified: a copy of its bytes, once it is planned
    };
    /// The last periods in which a byte was used.
    struct Mark {
        Period read = 0;
        Period written = 0;
        TaskId seen = {}; // the application's first read since the byte was written
        bool operator==(const Mark&) const = default;
    };
    struct Marks {
        RangeMap<Mark> bytes = RangeMap<Mark>();
        Period last = 0;
        TaskId writer = {};        // the last task that wrote the buffer
        Period orderDependent = 0; // the last period in which an order-dependent job affected the contents
    };
    struct Open {
        Entry* entry;
        bool running = true;
        bool planned = false;
    };
    /// The bytes that this period has written.
    struct Changes {
        double bytes = 0;
        double secondsToFetch = 0;
        double bytesInPlace = 0; ///< Written in the client's memory. After a checkpoint, each needs a new snapshot.
        bool allInClient = true;
        std::size_t runs = 0;
    };

    [[nodiscard]] bool any(const Claim& claim, Period Mark::* use) const;
    [[nodiscard]] bool bypasses(const Task& task) const;
    [[nodiscard]] bool isInput(const Mark& mark) const;
    [[nodiscard]] Period orderDependentIn(BufferId buffer) const;
    [[nodiscard]] bool showsOrder(const Task& task) const;
    bool isCheckpointCostly(Period period);
    bool admitsRead(const Task& task);
    void startRead(const Task& task, Entry& entry);
    void verified(TaskId task, const FailurePointer& failure);
    std::map<TaskId, std::vector<TrackedCommand>> prepareReads();
    void markOrder(const Task& task, Entry& entry);
    void markRead(const Claim& claim);
    void markSeen(const Claim& claim, TaskId reader);
    void keepSeen(const Entry& read, std::vector<TrackedCommand>& restoring);
    void markWritten(const Claim& claim, Entry& entry);
    void snapshotReclaimed(const Claim& claim, Entry& entry);
    void keepUntilCheckpoint(BufferId buffer);
    template <class Visitor> void visitChanges(const Task* next, Visitor visitor);
    Changes changes(const Task* next = nullptr);
    void cutIfFree(const Task& task);
    void cut(const Task* next = nullptr);
    void commitIfEnded();

    const PlannerOptions& _options;
    const Clock& _clock;
    const Members& _members;
    const CostModel& _costs;
    const Schedule& _schedule;
    Memory& _memory;
    Recovery _recovery;
    PooledDeque<Entry> _entries;
    PooledMap<TaskId, Open> _open; // the started tasks whose outcomes are not final
    std::map<BufferId, Marks> _marks;
    std::set<BufferId> _reclaimed;  // by an open task
    std::set<TaskId> _unverified;   // reads that the replay has yet to verify
    std::set<BufferId> _rewritten;  // by the replay meanwhile
    std::size_t _readsToVerify = 0; // the next tiny reads, for which a checkpoint will not be priced
    double _secondsForReads = 0;    // that the checkpoints for reads should have taken
    double _secondsOfCut = 0;       // that the checkpoint under way should take, unless they count among those
    Period _oldest = 1;
    Period _current = 1;
    Period _awaited = 0;            // the period whose end a read waits for
    std::size_t _chancesToSkip = 0; // calls of `cutIfFree` that will not look
    std::size_t _unplanned = 0;
    std::size_t _muted = 0;  // open jobs whose printed output has been shown before
    std::size_t _parked = 0; // open, and no longer running
    std::size_t _openBeforeCut = 0;
    std::vector<InstructionId> _fetching; // the instructions that the cut waits for
    InstructionId _lastUndone;            // the last one pending at a rollback; no cut needs those up to it
    double _weight = 0;                   // roughly the bytes that this period has added
    double _weightToLookAt = 0;
    double _cutAt = 0; // by `Clock::worked`
    double _lookAt = 0;
    bool _heldForCut = false;  // a task is held back, so that it cannot delay the awaited cut
    bool _suspectRuns = false; // a crash suspect is running, so no other task may start
    bool _faulted = false;
};

} // namespace jcl::plan
