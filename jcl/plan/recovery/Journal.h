#pragma once

#include <jcl/plan/commands/Task.h>
#include <jcl/plan/recovery/Snapshot.h>

#include <deque>

namespace jcl::plan {

/// The commands since the last checkpoint, in the order in which they started, and what they need to run again.
///
/// At a checkpoint the client holds all data. A byte stays there until a command changes it; just before that, a
/// snapshot keeps it, unless no command has read it. A checkpoint is *cut* in plan order, which closes a period, and
/// takes effect once that period's commands and downloads have ended. So at most two periods are alive.
///
/// What the application has read stays true. A kernel that depends on the order of its atomics would give other
/// results the next time, so none of them is shown, nor anything made from them, before a checkpoint holds them all.
/// Other kernels differ at most in rounding, and a rollback puts the bytes that were read back over theirs as soon as
/// they have run, so that all later commands see what the application saw.
class Journal {
public:
    Journal(const PlannerOptions& options, const Clock& clock, const Members& members, const CostModel& costs,
            const Schedule& schedule, Memory& memory)
        : _options(options), _clock(clock), _members(members), _costs(costs), _schedule(schedule), _memory(memory) {}

    [[nodiscard]] const Recovery& recovery() const { return _recovery; }

    /// Whether the task may start now. If it needs a checkpoint first, `tend` will take one.
    [[nodiscard]] bool admits(const Task& task);

    /// Precedes the task's first `advance`. Returns false if it should not run: a buffer is then dropped later.
    bool start(const Task& task);
    /// Of a task that has started.
    void planned(const Task& task);
    /// Returns false if the task will run again.
    bool ended(const Task& task);

    /// As the task would run again. Null unless it has started, and has not ended for good.
    [[nodiscard]] TrackedCommand* commandOf(TaskId task);

    /// Looks at a task that may have failed.
    void watch(const Task& task);
    /// Looks at an instruction that has failed.
    void watch(InstructionId instruction, const Failure& failure);

    /// Whether it is time to roll back. No task may advance until then.
    [[nodiscard]] bool faulted() const { return _faulted; }
    /// The tasks that have to end first.
    [[nodiscard]] std::vector<TaskId> running() const;
    [[nodiscard]] bool anyRunning() const { return _open.size() > _parked; }
    /// Restores the buffers, forgets all, and returns the commands to run again.
    std::deque<TrackedCommand> rollBack();

    /// Cuts a checkpoint if one is due, or lets one take effect.
    void tend();
    /// Whether a task that `admits` has held back for a checkpoint should ask again. It is true once.
    [[nodiscard]] bool releases();

private:
    using Period = std::uint64_t;

    struct Entry {
        Period period;
        TrackedCommand tracked;
        TaskId task = {};
        std::vector<Snapshot> before = {}; // of what it changes, or hands back to the application
        TaskId source = {};                // of a read: the last task before it that wrote to its buffer
    };
    /// The last periods in which a byte was used.
    struct Mark {
        Period read = 0;
        Period written = 0;
        TaskId seen = {}; // by the first read of the application's since it was written
        bool operator==(const Mark&) const = default;
    };
    struct Marks {
        RangeMap<Mark> bytes = RangeMap<Mark>();
        Period last = 0;
        TaskId writer = {};      // the last one
        Period unrepeatable = 0; // the last one with a job that its contents depend on, and that would not repeat them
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
        bool allInClient = true;
        std::size_t runs = 0;
    };

    [[nodiscard]] bool any(const Claim& claim, Period Mark::* use) const;
    [[nodiscard]] bool bypasses(const Task& task) const;
    [[nodiscard]] bool isInput(const Mark& mark) const;
    [[nodiscard]] Period unrepeatableIn(BufferId buffer) const;
    void markRead(const Claim& claim);
    void markSeen(const Claim& claim, TaskId reader);
    void keepSeen(const Entry& read, std::vector<TrackedCommand>& restoring);
    void markWritten(const Claim& claim, Entry& entry);
    void handOut(const Claim& claim, Entry& entry);
    void keepUntilCheckpoint(BufferId buffer);
    template <class Visitor> void visitChanges(Visitor visitor);
    Changes changes();
    void cutIfFree();
    void cut();
    void commitIfEnded();

    const PlannerOptions& _options;
    const Clock& _clock;
    const Members& _members;
    const CostModel& _costs;
    const Schedule& _schedule;
    Memory& _memory;
    Recovery _recovery;
    std::deque<Entry> _entries;
    std::map<TaskId, Open> _open; // whose outcomes are not known
    std::map<BufferId, Marks> _marks;
    std::set<BufferId> _reclaimed; // by a task that is open
    Period _oldest = 1;
    Period _current = 1;
    Period _awaited = 0;            // whose end a read waits for
    std::size_t _chancesToSkip = 0; // for a free cut
    std::size_t _unplanned = 0;
    std::size_t _muted = 0;  // open jobs whose output has been shown before
    std::size_t _parked = 0; // open, and no longer running
    std::size_t _openBeforeCut = 0;
    std::vector<InstructionId> _fetching; // for the cut
    InstructionId _lastUndone;            // the last one that was in flight at a rollback, and that no cut needs
    double _weight = 0;                   // roughly the bytes that this period has added
    double _weightToLookAt = 0;
    double _cutAt = 0; // by the clock of work
    double _lookAt = 0;
    bool _heldForCut = false; // a task is, so that nothing puts off the cut that is awaited
    bool _trying = false;
    bool _faulted = false;
};

} // namespace jcl::plan
