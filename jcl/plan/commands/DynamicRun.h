#pragma once

#include <jcl/plan/commands/ChunkPlanner.h>
#include <jcl/plan/policy/ChunkScheduler.h>

#include <set>

namespace jcl::plan {

/// Carries out a dealer's decisions for one job: seats devices, starts their chunks, commits or recalls them.
class DynamicRun {
public:
    DynamicRun(const GridView& grid, const JobView& job, Schedule& schedule, ChunkPlanner& chunks,
               ChunkScheduler::Setup setup);

    /// Starts the chunks that should start now. Returns whether every unit is in a chunk that counts.
    bool advance();

    [[nodiscard]] bool isSpeculative(InstructionId launch) const { return _speculative.contains(launch); }

    /// A launch that is not astray has ended well.
    void finished(InstructionId launch, const PendingInstruction& pending, double seconds);

    /// Takes the device off the table. Its tentative chunks go astray, and back into the queue.
    void dismiss(DeviceId device);

    /// The same, but the device comes back once they have ended.
    void readmit(DeviceId device);

    /// Gives up all tentative chunks.
    void abandon();

    /// From now on, and for those so far, each chunk's part of these bytes comes home as it ends.
    void fetchToClient(const Claim& claim, TaskId reader);

private:
    struct Speculative {
        DeviceId device;
        ChunkPlanner::Scratch scratch;
    };

    void addDevice(const Candidate& candidate);
    bool start(const ChunkScheduler::Chunk& chunk);
    void committed(Interval span);

    const GridView& _grid;
    const JobView& _job;
    Schedule& _schedule;
    const Work& _work;
    ChunkPlanner& _chunks;
    ChunkScheduler _scheduler;
    std::set<DeviceId> _considered; // seated, benched or dismissed
    const std::set<DeviceId> _retried;
    std::map<DeviceId, double> _bytesPerUnit;
    std::map<InstructionId, Speculative> _speculative;
    std::vector<Interval> _committed;
    std::map<DeviceId, std::vector<Interval>> _results; // that may lie only there
    std::map<TaskId, Claim> _awaitedReads;
};

} // namespace jcl::plan
