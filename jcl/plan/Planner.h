#pragma once

#include <jcl/plan/Task.h>
#include <jcl/plan/World.h>

#include <list>

namespace jcl::plan {

/// Turns the log into instructions and outcomes. What it gives out depends on the entries alone.
class Planner {
public:
    /// Takes the next entry. What follows from it is added to `output()`.
    void apply(const LogEntry& entry);

    /// The caller takes from here.
    [[nodiscard]] Output& output() { return _world.output; }

    /// Whether the results of an instruction in flight are already known to be worthless.
    [[nodiscard]] bool doomed(InstructionId id) { return _world.schedule.at(id).doom != nullptr; }

    /// Whether that is known for good. The application's turn has to wait for it.
    [[nodiscard]] bool settled(InstructionId id) const { return !_world.schedule.openInput(id); }

    /// Of a job that has not ended, from 0 to 1.
    [[nodiscard]] double progress(TaskId task) const { return _tasks.at(task)->progress(); }

    [[nodiscard]] bool idle() const { return _world.schedule.size() == 0; }
    [[nodiscard]] const Peers& peers() const { return _world.peers; }
    [[nodiscard]] const ProgramTable& programs() const { return _world.programs; }
    [[nodiscard]] const SpareBuffers& spares() const { return _world.spares; }
    [[nodiscard]] const Members& members() const { return _world.members; }

private:
    void take(const AddBuffer& command);
    void take(const DropBuffer& command);
    void take(const LoadProgram& command);
    void take(const RunJob& command);
    void take(const TouchBuffer& command);
    void take(const FillBuffer& command);
    void take(const CopyBuffers& command);
    void take(const CopyBox& command);
    void take(const CancelJob& command);
    void take(const MemberJoined& observation);
    void take(const MemberLost& observation);
    void take(const PeersParted& observation);
    void take(const InstructionsEnded& observation);
    void take(const Tick& /*observation*/) {}

    void enter(const std::shared_ptr<Task>& task);
    void land(const Completion& completion);
    [[nodiscard]] FailurePointer failureOf(const Flight& flight, const std::string& error) const;
    void countTransfer(const Flight& flight, double seconds);
    void forgetEffects(InstructionId id, const Flight& flight);
    void advance();
    void concludeIfEnded(TaskId id);
    [[nodiscard]] Task* find(TaskId id) const;

    World _world;
    std::map<TaskId, std::shared_ptr<Task>> _tasks; // that have no outcome yet
    std::list<std::shared_ptr<Task>> _unplanned;    // in the order of the log
};

} // namespace jcl::plan
