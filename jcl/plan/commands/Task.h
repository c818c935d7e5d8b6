#pragma once

#include <jcl/plan/commands/TrackedCommand.h>
#include <jcl/plan/memory/Schedule.h>

#include <algorithm>
#include <memory>

namespace jcl::plan {

class PartialResults;
class Placer;

/// A command on its way to an outcome, which comes once it is planned to the end and its instructions have ended.
class Task : public std::enable_shared_from_this<Task> {
public:
    Task(TaskId task, TrackedCommand given) : tracked(std::move(given)) { outcome.task = task; }
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    virtual ~Task() = default;

    [[nodiscard]] TaskId id() const { return outcome.task; }

    /// Plans as much as can be now. No earlier command with a conflicting claim is still unplanned.
    virtual void advance() = 0;

    /// Null unless it is a job that should get a device before it starts. Nothing else is in its way.
    [[nodiscard]] virtual Placer* awaitsPlace() { return nullptr; }

    /// It has to wait for `earlier`, the last of those in its way.
    virtual void blockedBy(Task& /*earlier*/) {}

    /// The application is waiting to read these bytes, so results should come home as they are ready.
    virtual void fetchToClient(const Claim& /*claim*/, TaskId /*reader*/) {}

    /// Its seconds are 0 if the launch did not run.
    virtual void launchEnded(const PendingInstruction& /*flight*/, const Completion& /*completion*/) {}

    virtual void memberJoined(DeviceId /*device*/) {}
    /// What it has begun there will end well. Nothing more may be planned there once this returns.
    virtual void memberLeaves(DeviceId /*device*/, const std::string& /*reason*/) {}
    virtual void memberLost(DeviceId /*device*/, const FailurePointer& /*failure*/) {}

    /// Completes the outcome, once nothing is left to wait for.
    virtual void conclude() {}

    /// Null unless it is a job with reduction objects.
    [[nodiscard]] virtual PartialResults* partials() { return nullptr; }

    /// From 0 to 1.
    [[nodiscard]] virtual double progress() const { return 0; }

    /// Keeps the first failure. One that happened to another task means that this one met spoiled data.
    void fail(const FailurePointer& failure) {
        if (outcome.failure)
            return;
        outcome.failure = passedOn(*failure, owns(*failure) ? failure->cause : Failure::Cause::Spoiled, id());
        if (_begun) // otherwise earlier commands still need the bytes, and `advance` has to spoil them
            spoil();
    }

    [[nodiscard]] bool owns(const Failure& failure) const {
        return failure.cause != Failure::Cause::Spoiled && (failure.task == id() || failure.task == TaskId());
    }

    [[nodiscard]] bool conflicts(const Task& other) const {
        return (serialQueue && serialQueue == other.serialQueue) || std::ranges::any_of(claims, [&](const Claim& mine) {
                   return std::ranges::any_of(other.claims,
                                              [&](const Claim& theirs) { return mine.conflicts(theirs); });
               });
    }

    TrackedCommand tracked;
    Outcome outcome;
    std::vector<Claim> claims;
    std::optional<SerialQueue> serialQueue;
    bool started = false; ///< `advance` has been called.
    bool planned = false;

protected:
    /// Starts nothing more, and spoils what the task writes.
    virtual void spoil() {}

    bool _begun = false; ///< From then on, a failure spoils at once.
};

} // namespace jcl::plan
