#pragma once

#include <jcl/plan/commands/JobPlan.h>
#include <jcl/plan/commands/Shortcut.h>
#include <jcl/plan/recovery/Journal.h>
#include <jcl/plan/recovery/Watchdog.h>

#include <list>

namespace jcl::plan {

/// Turns the log into instructions and outcomes. What it gives out depends on the entries alone.
class Planner {
public:
    explicit Planner(PlannerOptions options = {});

    /// Takes the next entry. What follows from it is added to `output()`.
    void apply(const LogEntry& entry);

    /// The caller takes from here.
    [[nodiscard]] Output& output() { return _output; }

    /// Whether the results of an instruction in flight are already known to be worthless.
    [[nodiscard]] bool hasFailed(InstructionId id) const { return _schedule.at(id).failure != nullptr; }

    /// Whether that is known for good. The application's turn has to wait for it.
    [[nodiscard]] bool settled(InstructionId id) const { return !_schedule.openInput(id); }

    /// Of a job that has not ended, from 0 to 1.
    [[nodiscard]] double progress(TaskId task) const {
        const Task* found = find(task);
        return found != nullptr ? found->progress() : 0;
    }

    [[nodiscard]] bool idle() const { return _schedule.size() == 0; }
    [[nodiscard]] bool hasUnplanned() const { return !_unplanned.empty(); }
    /// It has no bearing on the plan.
    [[nodiscard]] Shortcut shortcut(std::uint64_t rank, InstructionId first) {
        return {_members, _memory.windows, _programs, rank, first};
    }
    [[nodiscard]] bool recovers() const { return _members.recovers; }
    /// Whether it would begin to recover if a worker joined. It must have no unfinished task then.
    [[nodiscard]] bool awaitsWorker() const { return _options.recovers && !_members.recovers; }
    [[nodiscard]] const Recovery& recovery() const { return _journal.recovery(); }
    [[nodiscard]] double patientUntil() const { return _members.patientUntil; }
    [[nodiscard]] const Peers& peers() const { return _memory.peers; }
    [[nodiscard]] const ProgramTable& programs() const { return _programs; }
    [[nodiscard]] const SpareBuffers& spares() const { return _memory.spares; }
    [[nodiscard]] bool remembers(ProgramId program) const { return _costs.history.knows(program); }

    /// What it has learnt since the last call. That has no bearing on the plan.
    [[nodiscard]] std::vector<ProgramHistory> takeLearnt() { return _costs.history.takeChanged(); }

    [[nodiscard]] const Members& members() const { return _members; }

private:
    template <class Command> void take(const Command& command) { enter({command}, _unplanned.end()); }
    void take(const AddBuffer& command);
    void take(const LoadProgram& command);
    void take(const CancelJob& command);
    void take(const MemberJoined& observation);
    void take(const MemberLost& observation);
    void take(const MemberLeaving& observation);
    void take(const MemberLoadChanged& observation) { _members[observation.device].load = observation.load; }
    void take(const HistoryLoaded& observation) { _costs.history.loadHistory(observation.past); }
    void take(const PeersDisconnected& observation);
    void take(const InstructionsEnded& observation);
    void take(const Tick& /*observation*/) {}

    using Tasks = std::list<std::shared_ptr<Task>>;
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
    const JobServices _services{_clock, _members, _costs, _schedule, _programs, _memory, _policies};
    Journal _journal{_options, _clock, _members, _costs, _schedule, _memory};
    Watchdog _watchdog{_options, _clock, _members, _schedule};
    std::set<DeviceId> _leaving;
    std::optional<double> _refusedAt;               // when a device last refused memory
    bool _interrupted = false;                      // the running tasks are, for a rollback
    std::map<TaskId, std::shared_ptr<Task>> _tasks; // that have no outcome yet
    Tasks _unplanned;                               // in the order of the log
};

} // namespace jcl::plan
