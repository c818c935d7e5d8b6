#pragma once

#include <jcl/protocol/LogEntry.h>
#include <jcl/protocol/Placement.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace jcl::protocol {

/// Why a task failed, or why data is spoiled.
struct Failure {
    enum class Cause : std::uint8_t { Device, Connection, Cancelled, Spoiled };

    Cause cause;
    std::string message;
    TaskId task;                         ///< The task in which it arose, if any.
    std::optional<DeviceId> device = {}; ///< The device on which it arose, if any.
    bool recoverable = false;            ///< A loss caused it, so a rollback can undo it.
};

/// Null where nothing failed.
using FailurePointer = std::shared_ptr<const Failure>;

inline FailurePointer makeFailure(Failure::Cause cause, std::string message, TaskId task,
                                  std::optional<DeviceId> device = {}) {
    return std::make_shared<const Failure>(Failure{cause, std::move(message), task, device});
}

inline FailurePointer makeRecoverable(std::string message, TaskId task, std::optional<DeviceId> device = {}) {
    return std::make_shared<const Failure>(Failure{Failure::Cause::Connection, std::move(message), task, device, true});
}

/// A copy of the failure for a task that it has spread to.
inline FailurePointer passedOn(const Failure& failure, Failure::Cause cause, TaskId task) {
    return std::make_shared<const Failure>(Failure{cause, failure.message, task, {}, failure.recoverable});
}

/// Counts of the work that recovery has done.
struct Recovery {
    std::uint64_t checkpoints = 0; ///< Only those that had to fetch data from devices.
    std::uint64_t rollbacks = 0;
    std::uint64_t redoneJobs = 0;

    [[nodiscard]] Recovery since(const Recovery& before) const {
        return {checkpoints - before.checkpoints, rollbacks - before.rollbacks, redoneJobs - before.redoneJobs};
    }
};

/// What one device did, for one task or for all.
struct DeviceStats {
    std::uint64_t items = 0;
    std::uint64_t chunks = 0;
    double busySeconds = 0;
    double ownSeconds = 0;       ///< `busySeconds` as it would have been without contention.
    double predictedSeconds = 0; ///< The prediction for the same chunks.
    double aloneSeconds = 0;     ///< If the planner `reports`: the prediction for all of a job on this device.
    std::uint64_t bytesIn = 0;
    std::uint64_t bytesOut = 0;
    std::uint64_t bytesFromClient = 0;
    std::uint64_t bytesToClient = 0;
    std::uint64_t bytesRepartitioned = 0;
    std::string leftOut; ///< Why the device got no work, if it got none.
    std::string lost;    ///< Why the device is lost, if it is.

    /// Adds the counts, and keeps the first reasons.
    void add(const DeviceStats& other) {
        items += other.items;
        chunks += other.chunks;
        busySeconds += other.busySeconds;
        ownSeconds += other.ownSeconds;
        predictedSeconds += other.predictedSeconds;
        bytesIn += other.bytesIn;
        bytesOut += other.bytesOut;
        bytesFromClient += other.bytesFromClient;
        bytesToClient += other.bytesToClient;
        bytesRepartitioned += other.bytesRepartitioned;
        if (leftOut.empty())
            leftOut = other.leftOut;
        if (lost.empty())
            lost = other.lost;
    }
};

/// One device's contiguous share of a job.
struct Part {
    DeviceId device;
    Interval span;

    bool operator==(const Part&) const = default;
};

/// How a task ended.
struct Outcome {
    TaskId task;
    FailurePointer failure;
    double progress = 0;                  ///< The fraction of a job that ran.
    std::vector<DeviceStats> deviceStats; ///< Of a job, by device.
    std::vector<Part> shares;             ///< In steps. Only for `RunJob::sharesOnly`.
    double startedAt = 0;                 ///< Of a timed job, by the log's clock.
    double endedAt = 0;
    double elapsedSeconds = 0; ///< Of a job: from its submission, or the end of the job before, to its end.
    Placement placement;
    std::shared_ptr<const KernelCall> call;       ///< Of a job, if the planner `reports`.
    std::map<BufferId, std::uint64_t> bytesMoved; ///< Likewise, of any task: the bytes that travelled for it.
};

/// What the planner asks the engine to do.
struct Output {
    std::vector<Instruction> instructions;                     ///< Each is listed after its dependencies.
    std::vector<std::pair<DeviceId, InstructionId>> abandoned; ///< Launches that need not run.
    std::vector<Outcome> outcomes;
    std::vector<MemberLost> dismissed; ///< Executors to end, each with the reason to report for its loss.
    std::optional<double> wakeAt;      ///< Asks for a `Tick` at that time.
};

} // namespace jcl::protocol
