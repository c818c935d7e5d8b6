#pragma once

#include <jcl/plan/geometry/Partition.h>
#include <jcl/plan/model/CostModel.h>
#include <jcl/plan/model/Tuning.h>
#include <jcl/plan/policy/Suitability.h>

#include <deque>
#include <optional>
#include <set>

namespace jcl::plan {

/// Schedules a job dynamically: hands out chunks as earlier ones end, with each device's next chunk already issued.
///
/// The chunks come from one queue. If the data already lies on the devices, each device takes from its own part first,
/// and then from the end of another's. Chunks grow while a device's speed becomes known and shrink towards the end, so
/// that all devices finish together. A chunk that might take far too long is speculative: its results count only once
/// it has ended, and until then its units can be given to another device.
class ChunkScheduler {
public:
    struct Chunk {
        DeviceId device;
        Interval span;
        bool speculative = false;
        double expectedSeconds = 0; ///< 0 if unknown.
    };

    /// The cost of bringing a device its data.
    struct Transfer {
        double roundTrip = 0;
        double fixedSeconds = 0;
        double secondsPerUnit = 0;
    };

    /// Chunk sizes in units; 0 lets the scheduler choose.
    struct Sizes {
        std::uint64_t gpu = 0;
        std::uint64_t other = 0;
    };

    /// The policy's parameters for scheduling one job.
    struct Setup {
        Sizes fixed = {};
        Partition initialParts = {};      ///< Where the data lies, if on the devices.
        std::set<DeviceId> excluded = {}; ///< These take no part while any other can.
        std::set<DeviceId> retried = {};  ///< These start as if their speeds were unknown.
        /// Any but the `included` devices, and those with initial parts, join only once the job proves long enough to
        /// repay their merging and their transfers over the network.
        bool startsAlone = false;
        std::set<DeviceId> included = {};
    };

    /// Chunks can be speculative only if the job `mayRunTwice` and the sizes are not `fixed`.
    ChunkScheduler(const Tuning& tuning, std::uint64_t units, Sizes fixed, bool mayRunTwice,
                   const Partition& initialParts);

    /// `secondsPerUnit` is 0 if unknown.
    void join(const Candidate& candidate, double secondsPerUnit, Transfer transfer);
    /// The units of the device's speculative chunks go back to the queue.
    void leave(DeviceId device);
    [[nodiscard]] std::size_t devices() const { return _devices.size(); }
    /// How long the present devices should need for the units that are not handed out yet. 0 if that is unknown.
    [[nodiscard]] double secondsLeft() const;
    /// Until the chunks that have been handed out should have ended.
    [[nodiscard]] double secondsPending(double now) const;

    /// The next chunk to start, if any should be now. `othersMayJoin` keeps the chunks short.
    std::optional<Chunk> next(double now, bool othersMayJoin);

    /// Makes the device's last chunk non-speculative.
    void commitLast(DeviceId device) { find(device)->running.back().speculative = false; }

    void finished(DeviceId device, Interval span, double seconds, double now, double transferSecondsPerUnit);

    /// A device whose speculative chunk delays the end of the job, and the time from which another should take over.
    struct Straggler {
        DeviceId device;
        double from;
    };
    [[nodiscard]] std::optional<Straggler> straggler() const;

    /// Whether every unit is in a chunk that is not speculative.
    [[nodiscard]] bool done() const;

private:
    struct DeviceQueue {
        Candidate candidate;
        Transfer transfer;
        Speed speed = {}; // in units, from this job alone
        double priorSecondsPerUnit = 0;
        bool trusted = false; // a GPU whose data is near: its first two chunks are not speculative, lest it idle
        std::deque<Chunk> running = {};
        double since = 0; // when the first running chunk could start
        std::uint64_t unitsDone = 0;
        std::optional<DeviceId> source = {}; // whose part its last chunk came from
        std::size_t samplingChunks = 0;      // the chunks yet to end before its speed in that part is known

        [[nodiscard]] UnitCost cost() const;
        [[nodiscard]] double secondsPerUnit() const;
        [[nodiscard]] double secondsFor(std::uint64_t units) const;
        [[nodiscard]] std::size_t depth() const; // how many chunks it may have pending
        [[nodiscard]] Pace pace(double now) const;
    };
    [[nodiscard]] std::uint64_t sizeFor(const DeviceQueue& queue, double now, bool cautious) const;
    [[nodiscard]] bool slowsTheJob(const DeviceQueue& queue) const;
    /// Whether a device that is still on its first chunk may prove faster.
    [[nodiscard]] bool mayBeOutrun(const DeviceQueue& queue, double now) const;
    [[nodiscard]] bool risky(const DeviceQueue& queue, double expectedSeconds, bool cautious) const;
    Interval take(DeviceQueue& queue, std::uint64_t most);
    DeviceQueue* find(DeviceId device);

    const Tuning& _tuning;
    const std::uint64_t _units;
    const Sizes _fixed;
    const bool _mayRunTwice;
    struct Unassigned {
        std::optional<DeviceId> device; // the device that has the data, if any
        Interval span;
    };
    std::deque<Unassigned> _queue;
    std::uint64_t _queued;
    std::vector<DeviceQueue> _devices;
};

} // namespace jcl::plan
