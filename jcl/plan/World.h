#pragma once

#include <jcl/plan/Allocator.h>
#include <jcl/plan/CostModel.h>
#include <jcl/plan/ProgramTable.h>
#include <jcl/plan/SpareBuffers.h>

#include <functional>

namespace jcl::plan {

/// How the planner meets the loss of a device, and its own mistakes.
struct PlannerOptions {
    bool recovers = false;
    double patienceSeconds = 0; ///< That a job waits after a loss, if no device is left for it.
    /// Gives memory with any contents for a copy that is seldom read. It must be set if the planner `recovers`.
    std::function<std::shared_ptr<std::byte>(std::uint64_t size)> allocate = {};
    bool expectsWorkers = false; ///< Otherwise it begins to recover only when one joins.
    bool poisons = false;        ///< For tests: before a launch, the stale bytes of its windows are overwritten.
};

/// What the planner knows at one place in the log, apart from its tasks.
struct World {
    explicit World(PlannerOptions given) : safeguards(std::move(given)) {}
    World(const World&) = delete;
    World& operator=(const World&) = delete;

    const PlannerOptions safeguards;
    bool recovers = safeguards.recovers && safeguards.expectsWorkers;
    Recovery recovery;
    double lastLoss = 0;
    double now = 0;
    double worked = 0; ///< The seconds in which jobs have run. Speeds age by this clock.
    double lastJobEnd = 0;
    TaskId oldestTask; ///< All before it have ended.
    Output output;
    Members members;
    CostModel costs;
    Schedule schedule{output, now};
    ProgramTable programs{members, schedule};
    WindowTable windows{members, schedule};
    Peers peers{members, schedule, costs};
    Router router{members, windows, peers, costs};
    Mover mover{schedule, windows, peers, router};
    Allocator allocator{members, windows, mover};
    SpareBuffers spares{windows};
    bool anyPins = false;
    std::uint64_t layouts = 0;                    ///< How many have been made.
    std::map<DeviceId, InstructionId> lastInTurn; ///< The launch of the last call with that `Task::turnOn`.
    DeviceId lastInRotation = hostDevice;         ///< The last choice of a policy that takes one device.

    /// Until when it is worth waiting for a lost device to return.
    [[nodiscard]] double patientUntil() const { return lastLoss + safeguards.patienceSeconds; }

    /// Whether the device works on the buffer right in the client's memory, which must suit the program's types.
    [[nodiscard]] bool worksInPlace(DeviceId device, BufferId buffer, const ProgramSource& source) {
        return members[device].info.usesClientMemory && !source.asWritten() &&
               reinterpret_cast<std::uintptr_t>(windows.buffer(buffer).memory.get()) % source.traits.alignment == 0;
    }
};

} // namespace jcl::plan
