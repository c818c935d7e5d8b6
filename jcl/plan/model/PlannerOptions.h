#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>

#include <jcl/plan/model/Tuning.h>

namespace jcl::plan {

/// The planner's fixed settings. The defaults suit a client with workers, and no recovery.
struct PlannerOptions {
    /// Such reads are of counters and flags, which seldom depend on an order as lists do, and may skip a checkpoint.
    static constexpr std::uint64_t tinyReadBytes = 256;

    bool recovers = false;
    double patienceSeconds = 0; ///< How long a job waits after a loss, if no device is left for it.
    /// Allocates memory for a snapshot, with arbitrary contents. Required if the planner `recovers`.
    std::function<std::shared_ptr<std::byte>(std::uint64_t size)> allocate = {};
    bool expectsWorkers = false;          ///< Otherwise recovery begins only when a worker joins.
    double spareCheckpointSeconds = 0.25; ///< What tiny reads may cost in checkpoints, beyond their 5% of the time.
    bool reports = false;                 ///< Outcomes tell their calls, and the bytes that each buffer moved.
    bool poisons = false; ///< For tests: before a launch, the stale bytes of its windows are overwritten.

    std::size_t mostDynamicDevices = 32; ///< Dynamic scheduling weighs every device for each chunk. 0 turns it off.
    double longestDeferral = std::numeric_limits<double>::infinity(); ///< Of choosing an unsplit job's device.
    double longestTick = 0.2;        ///< A longer gap in the log is taken for a suspension of the client.
    bool overlapsCpuHalos = true;    ///< A CPU's share may be cut into an interior and edges, as any other device's.
    bool peersAreConnected = false;  ///< From the start, every device can send to every other.
    bool clientIsEverywhere = false; ///< Every rank has a copy of the client's memory.
    bool pinsAreExclusive = false;   ///< Repeated commands change pinned windows unseen, so no other copy is valid.

    bool linksAreFast = false; ///< A link to another machine is not probed, and is taken to be fast until it is used.
    Tuning tuning = {};

    /// For a replicated program. Completions come only in rounds, for which the program has to wait, and each rank
    /// plans for all devices on the cores that run its kernels.
    static PlannerOptions forRanks() {
        return {.mostDynamicDevices = 0,
                .longestDeferral = 0,
                .longestTick = std::numeric_limits<double>::infinity(),
                .overlapsCpuHalos = false,
                .peersAreConnected = true,
                .clientIsEverywhere = true,
                .pinsAreExclusive = true,
                .linksAreFast = true};
    }
};

} // namespace jcl::plan
