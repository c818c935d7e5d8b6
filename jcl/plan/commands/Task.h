#pragma once

#include <jcl/plan/commands/TrackedCommand.h>
#include <jcl/plan/memory/Schedule.h>

#include <algorithm>
#include <memory>

namespace jcl::plan {

class PartialResults;
class Placer;

/// A command being planned or run. Its outcome comes once it is fully planned and its instructions have retired.
class Task : public std::enable_shared_from_this<Task> {
public:
    Task(TaskId task, TrackedCommand given) : tracked(std::move(given)) { outcome.task = task; }
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    virtual ~Task() = default;

    [[nodiscard]] TaskId id() const { return outcome.task; }

    /// Plans as much as possible now. Called only when every earlier command with a conflicting claim is planned.
    virtual void advance() = 0;

    /// The placer of a job that needs a device before it starts, or null. Called only when no earlier task blocks it.
    [[nodiscard]] virtual Placer* awaitsPlace() { return nullptr; }

    /// Reports that the task must wait for `earlier`, the last of the tasks that it conflicts with.
    virtual void blockedBy(Task& /*earlier*/) {}

    /// The application waits to read these bytes, so results should be fetched to the client as they become ready.
    virtual void fetchToClient(const Claim& /*claim*/, TaskId /*reader*/) {}

    /// The completion's seconds are 0 if the launch did not run.
    virtual void launchEnded(const PendingInstruction& /*pending*/, const Completion& /*completion*/) {}

    /// Reports that `tracked` has been narrowed.
    virtual void narrowed() {}

    virtual void memberJoined(DeviceId /*device*/) {}
    /// Instructions already issued to the device will still run. No more may be planned there once this returns.
    virtual void memberLeaves(DeviceId /*device*/, const std::string& /*reason*/) {}
    virtual void memberLost(DeviceId /*device*/, const FailurePointer& /*failure*/) {}

    /// Completes the outcome, once nothing is left to wait for.
    virtual void conclude() {}

    /// Null unless it is a job with reduction objects.
    [[nodiscard]] virtual PartialResults* partials() { return nullptr; }

    /// Whether it is a planned job that could have merged results, but runs on one device and would fit on any.
    [[nodiscard]] virtual bool canStayWhole() const { return false; }

    /// The fraction that has run.
    [[nodiscard]] virtual double progress() const { return 0; }

    /// Keeps only the first failure. A failure that arose in another task is recorded as spoiled input.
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
        return other.isBarrier || (serialQueue && serialQueue == other.serialQueue) ||
               std::ranges::any_of(claims, [&](const Claim& mine) {
                   return std::ranges::any_of(other.claims,
                                              [&](const Claim& theirs) { return mine.conflicts(theirs); });
               });
    }

    TrackedCommand tracked;
    Outcome outcome;
    Claims claims;
    std::optional<SerialQueue> serialQueue;
    bool started = false; ///< `advance` has been called.
    bool planned = false;
    bool isBarrier = false; ///< No later task may start until this one is planned.

protected:
    /// Starts nothing more, and spoils what the task writes.
    virtual void spoil() {}

    bool _begun = false; ///< From then on, a failure spoils at once.
};

} // namespace jcl::plan
