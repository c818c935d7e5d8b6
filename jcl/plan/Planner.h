#pragma once

#include <jcl/plan/commands/JobPlan.h>
#include <jcl/plan/commands/LinkProbes.h>
#include <jcl/plan/policy/SplitOutlook.h>
#include <jcl/plan/recovery/Journal.h>
#include <jcl/plan/recovery/Watchdog.h>

namespace jcl::plan {

/// Turns the log into instructions and outcomes. Its output depends only on the log's entries.
class Planner {
public:
    explicit Planner(PlannerOptions options = {});

    /// Applies the next entry, and appends the resulting instructions and outcomes to `output()`.
    void apply(const LogEntry& entry);

    /// The caller removes what it has handled.
    [[nodiscard]] Output& output() { return _output; }

    /// Whether a pending instruction is already known to have failed, itself or through an input.
    [[nodiscard]] bool hasFailed(InstructionId id) const { return _schedule.at(id).failure != nullptr; }

    /// Whether all the instruction's inputs have retired, so that `hasFailed` is final. A host access waits for this.
    [[nodiscard]] bool settled(InstructionId id) const { return !_schedule.openInput(id); }

    /// The fraction of an unfinished job that has run.
    [[nodiscard]] double progress(TaskId task) const {
        const Task* found = find(task);
        return found != nullptr ? found->progress() : 0;
    }

    [[nodiscard]] bool isNear(DeviceId device) const { return _costs.isNear(device); }
    [[nodiscard]] const Backlog& backlog(DeviceId device) const { return _schedule.backlog(device); }
    [[nodiscard]] SplitOutlook outlookOf(const std::shared_ptr<const KernelCall>& call) const {
        return {_grid, call, _tasks.size()};
    }
    [[nodiscard]] SplitOutlook outlookOf(ProgramId program) const { return {_grid, program}; }
    [[nodiscard]] bool idle() const { return _schedule.size() == 0 || _linkProbes.areAllThatIsPending(); }
    [[nodiscard]] bool hasUnplanned() const { return !_unplanned.empty(); }
    /// The plan of an earlier command, if this one repeats it, could start now, and would change no holder. A rank may
    /// then issue its instructions without entering the command in the log.
    [[nodiscard]] std::shared_ptr<const PlanCache::Plan> planToRepeat(const PlanCache::Command& command) const {
        auto plan = hasUnplanned() ? nullptr : _plans.find(command);
        return plan && _plans.changesNoHolder(*plan) ? plan : nullptr;
    }
    [[nodiscard]] bool recovers() const { return _members.recovers; }
    /// Whether recovery would begin if a worker joined. No task may be unfinished when that worker joins.
    [[nodiscard]] bool awaitsWorker() const { return _options.recovers && !_members.recovers; }
    [[nodiscard]] const Recovery& recovery() const { return _journal.recovery(); }
    [[nodiscard]] double awaitDevicesUntil() const { return _members.awaitDevicesUntil; }
    [[nodiscard]] const Peers& peers() const { return _memory.peers; }
    [[nodiscard]] const ProgramTable& programs() const { return _programs; }
    [[nodiscard]] const SpareBuffers& spares() const { return _memory.spares; }
    [[nodiscard]] bool remembers(ProgramId program) const { return _costs.history.knows(program); }

    /// The kernel timings that have changed since the last call. Taking them does not affect the plan.
    [[nodiscard]] std::vector<ProgramHistory> takeLearnt() { return _costs.history.takeChanged(); }

    [[nodiscard]] const Members& members() const { return _members; }

private:
    template <class Command> void take(const Command& command) { enter({command}, _unplanned.end()); }
    void take(const AddBuffer& command);
    void take(const LoadProgram& command);
    void take(const NarrowJob& command);
    void take(const CancelJob& command);
    void take(const MemberJoined& observation);
    void take(const MemberLost& observation);
    void take(const MemberLeaving& observation);
    void take(const MemberLoadChanged& observation) { _members[observation.device].load = observation.load; }
    void take(const HistoryLoaded& observation) { _costs.history.loadHistory(observation.past); }
    void take(const PeersDisconnected& observation);
    void take(const InstructionsEnded& observation);
    void take(const Tick& /*observation*/) {}

    using Tasks = PooledList<std::shared_ptr<Task>>;
    void enter(const TrackedCommand& tracked, Tasks::iterator before);
    [[nodiscard]] std::shared_ptr<Task> taskFor(const TrackedCommand& tracked);
    void cancel(TaskId id, const std::string& reason);
    void dismissDrained();
    void restoreMemory();
    bool rollBack();
    [[nodiscard]] std::vector<Placer*> planAll();
    void retire(const Completion& completion);
    [[nodiscard]] FailurePointer failureOf(const PendingInstruction& pending, const std::string& error) const;
    void countTransfer(const PendingInstruction& pending, double seconds);

    void advance();
    void refreshPins(const Task& task);
    void concludeIfEnded(TaskId id);
    [[nodiscard]] Task* find(TaskId id) const;

    const PlannerOptions _options;
    Output _output;
    Clock _clock;
    Members _members;
    CostModel _costs;
    PolicyState _policies;
    Schedule _schedule{_output, _clock};
    ProgramTable _programs{_members, _schedule};
    Memory _memory{_options, _members, _costs, _schedule, _policies};
    const GridView _grid{_options, _clock, _members, _costs, _schedule, _memory.windows, _policies};
    PlanCache _plans{_grid, _programs};
    const JobServices _services{_clock, _members, _costs, _schedule, _programs, _memory, _policies, _plans};
    Journal _journal{_options, _clock, _members, _costs, _schedule, _memory};
    LinkProbes _linkProbes{_clock, _members, _costs, _schedule, _memory};
    Watchdog _watchdog{_options, _clock, _members, _schedule};
    std::set<DeviceId> _leaving;
    std::optional<double> _refusedAt;                // when a device last refused memory
    double _unreportedSeconds = 0;                   // of jobs that a rollback has stopped or repeated
    bool _interrupted = false;                       // the running tasks were stopped for a rollback
    PooledMap<TaskId, std::shared_ptr<Task>> _tasks; // those without an outcome yet
    Tasks _unplanned;                                // in the order of the log
};

} // namespace jcl::plan
