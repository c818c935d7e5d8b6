#pragma once

#include <jcl/plan/geometry/Partition.h>
#include <jcl/plan/model/CostModel.h>
#include <jcl/plan/policy/Suitability.h>

#include <deque>
#include <optional>
#include <set>

namespace jcl::plan {

/// Deals a job out chunk by chunk, with each device's next chunk already on its way.
///
/// The chunks come from one queue; or, where the data already lies on the devices, each takes from its own part first
/// and then from the end of another's.
/// Chunks grow while a device's speed becomes known and shrink towards the end, so that all finish together. A chunk
/// that might take far too long is tentative: it counts only when it has ended, and can be recalled until then.
class ChunkScheduler {
public:
    struct Chunk {
        DeviceId device;
        Interval span;
        bool speculative = false;
        double expectedSeconds = 0; ///< 0 if unknown.
    };

    /// What it takes to bring a device its data.
    struct Transfer {
        double roundTrip = 0;
        double fixedSeconds = 0;
        double secondsPerUnit = 0;
    };

    /// Of chunks, in units; 0 where the dealer chooses.
    struct Sizes {
        std::uint64_t gpu = 0;
        std::uint64_t other = 0;
    };

    /// How a job is to be handed out.
    struct Setup {
        Sizes fixed = {};
        Partition initialParts = {};      ///< Where the data lies, if on the devices.
        std::set<DeviceId> excluded = {}; ///< These take no part while any other can.
        std::set<DeviceId> retried = {};  ///< These start as if their speeds were unknown.
    };

    /// With `fixed` sizes no chunk is tentative. None is either unless the job `mayRunTwice`.
    ChunkScheduler(std::uint64_t units, Sizes fixed, bool mayRunTwice, const Partition& initialParts);

    /// `secondsPerUnit` is 0 if unknown.
    void join(const Candidate& candidate, double secondsPerUnit, Transfer transfer);
    /// Its tentative chunks go back to the queue.
    void leave(DeviceId device);
    [[nodiscard]] bool hasDevices() const { return !_devices.empty(); }

    /// The next chunk to start, if any should be now. `othersMayJoin` keeps the chunks short.
    std::optional<Chunk> next(double now, bool othersMayJoin);

    /// Makes the device's last chunk count from now on.
    void commitLast(DeviceId device) { find(device)->running.back().speculative = false; }

    void finished(DeviceId device, Interval span, double seconds, double now, double transferSecondsPerUnit);

    /// The device that holds up the end with a tentative chunk, and the time from which another should take over.
    struct Straggler {
        DeviceId device;
        double from;
    };
    [[nodiscard]] std::optional<Straggler> straggler() const;

    /// Whether every unit is in a chunk that counts.
    [[nodiscard]] bool done() const;

private:
    struct DeviceQueue {
        Candidate candidate;
        Transfer transfer;
        Speed speed = {}; // in units, from this job alone
        double priorSecondsPerUnit = 0;
        bool trusted = false; // a GPU whose data is near: its first two waves count, so that it never idles
        std::deque<Chunk> running = {};
        double since = 0; // when the first of them could start
        std::uint64_t unitsDone = 0;
        std::optional<DeviceId> source = {}; // whose part its last chunk came from
        std::size_t samplingChunks = 0;      // the chunks yet to end before its speed in that part is known

        [[nodiscard]] UnitCost cost() const;
        [[nodiscard]] double secondsPerUnit() const;
        [[nodiscard]] double secondsFor(std::uint64_t units) const;
        [[nodiscard]] std::size_t depth() const; // the chunks that it may have in flight
        [[nodiscard]] Pace pace(double now) const;
    };
    [[nodiscard]] std::uint64_t sizeFor(const DeviceQueue& queue, double now, bool cautious) const;
    [[nodiscard]] bool slowsTheJob(const DeviceQueue& queue) const;
    [[nodiscard]] bool mayBeOutrun(const DeviceQueue& queue,
                                   double now) const; // by a device that is still on its first chunk
    [[nodiscard]] bool risky(const DeviceQueue& queue, double expectedSeconds, bool cautious) const;
    Interval take(DeviceQueue& queue, std::uint64_t most);
    DeviceQueue* find(DeviceId device);

    const std::uint64_t _units;
    const Sizes _fixed;
    const bool _mayRunTwice;
    struct Unassigned {
        std::optional<DeviceId> device; // that has the data, if any does
        Interval span;
    };
    std::deque<Unassigned> _queue;
    std::uint64_t _queued;
    std::vector<DeviceQueue> _devices;
};

} // namespace jcl::plan
