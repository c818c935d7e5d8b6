#pragma once

#include <jcl/plan/Journal.h>
#include <jcl/plan/Shortcut.h>
#include <jcl/plan/Watchdog.h>

#include <list>

namespace jcl::plan {

/// Turns the log into instructions and outcomes. What it gives out depends on the entries alone.
class Planner {
public:
    explicit Planner(PlannerOptions safeguards = {}) : _world(std::move(safeguards)) {}

    /// Takes the next entry. What follows from it is added to `output()`.
    void apply(const LogEntry& entry);

    /// The caller takes from here.
    [[nodiscard]] Output& output() { return _world.output; }

    /// Whether the results of an instruction in flight are already known to be worthless.
    [[nodiscard]] bool hasFailed(InstructionId id) { return _world.schedule.at(id).failure != nullptr; }

    /// Whether that is known for good. The application's turn has to wait for it.
    [[nodiscard]] bool settled(InstructionId id) const { return !_world.schedule.openInput(id); }

    /// Of a job that has not ended, from 0 to 1.
    [[nodiscard]] double progress(TaskId task) const {
        const Task* found = find(task);
        return found != nullptr ? found->progress() : 0;
    }

    [[nodiscard]] bool idle() const { return _world.schedule.size() == 0; }
    [[nodiscard]] bool hasUnplanned() const { return !_unplanned.empty(); }
    /// It has no bearing on the plan.
    [[nodiscard]] Shortcut shortcut(std::uint64_t rank, InstructionId first) { return {_world, rank, first}; }
    [[nodiscard]] bool recovers() const { return _world.recovers; }
    /// Whether it would begin to recover if a worker joined. It must have no unfinished task then.
    [[nodiscard]] bool awaitsWorker() const { return _world.safeguards.recovers && !_world.recovers; }
    [[nodiscard]] const Recovery& recovery() const { return _world.recovery; }
    [[nodiscard]] double patientUntil() const { return _world.patientUntil(); }
    [[nodiscard]] const Peers& peers() const { return _world.peers; }
    [[nodiscard]] const ProgramTable& programs() const { return _world.programs; }
    [[nodiscard]] const SpareBuffers& spares() const { return _world.spares; }
    [[nodiscard]] bool remembers(ProgramId program) const { return _world.costs.history.knows(program); }

    /// What it has learnt since the last call. That has no bearing on the plan.
    [[nodiscard]] std::vector<ProgramHistory> takeLearnt() { return _world.costs.history.takeChanged(); }

    [[nodiscard]] const Members& members() const { return _world.members; }

private:
    template <class Command> void take(const Command& command) { enter({command}, _unplanned.end()); }
    void take(const AddBuffer& command);
    void take(const LoadProgram& command);
    void take(const CancelJob& command);
    void take(const MemberJoined& observation);
    void take(const MemberLost& observation);
    void take(const MemberLeaving& observation);
    void take(const MemberLoaded& observation) { _world.members[observation.device].load = observation.load; }
    void take(const HistoryLoaded& observation) { _world.costs.history.recall(observation.past); }
    void take(const PeersDisconnected& observation);
    void take(const InstructionsEnded& observation);
    void take(const Tick& /*observation*/) {}

    using Tasks = std::list<std::shared_ptr<Task>>;
    void enter(const TrackedCommand& tracked, Tasks::iterator before);
    void cancel(TaskId id, const std::string& reason);
    void dismissDrained();
    void restoreMemory();
    bool rollBack();
    [[nodiscard]] std::vector<Placer*> planAll();
    void retire(const Completion& completion);
    [[nodiscard]] FailurePointer failureOf(const PendingInstruction& pending, const std::string& error) const;
    void countTransfer(const PendingInstruction& pending, double seconds);
    void forgetEffects(InstructionId id, const PendingInstruction& pending);
    void advance();
    void refreshPins(const Task& task);
    void concludeIfEnded(TaskId id);
    [[nodiscard]] Task* find(TaskId id) const;

    World _world;
    Journal _journal{_world};
    Watchdog _watchdog{_world};
    std::set<DeviceId> _leaving;
    std::optional<double> _refusedAt;               // when a device last refused memory
    bool _interrupted = false;                      // the running tasks are, for a rollback
    std::map<TaskId, std::shared_ptr<Task>> _tasks; // that have no outcome yet
    Tasks _unplanned;                               // in the order of the log
};

} // namespace jcl::plan
