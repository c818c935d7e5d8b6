#pragma once

#include <jcl/plan/commands/ChunkPlanner.h>
#include <jcl/plan/policy/ChunkScheduler.h>

#include <deque>
#include <set>

namespace jcl::plan {

/// Carries out a `ChunkScheduler`'s decisions for one job: adds devices, and starts, commits or orphans their chunks.
class DynamicRun {
public:
    DynamicRun(const GridView& grid, const JobView& job, Schedule& schedule, ChunkPlanner& chunks,
               ChunkScheduler::Setup setup);

    /// Starts the chunks that are due. Returns whether every unit is in a chunk that is not speculative.
    bool advance();

    [[nodiscard]] bool isSpeculative(InstructionId launch) const { return _speculative.contains(launch); }

    /// Reports that a launch succeeded. Not called for orphaned chunks.
    void finished(InstructionId launch, const PendingInstruction& pending, double seconds);

    /// Gives the device no more chunks. Its speculative chunks are orphaned, and their units are queued again.
    void dismiss(DeviceId device);

    /// Like `dismiss`, but the device is added again once its orphaned chunks have ended.
    void readmit(DeviceId device);

    /// Orphans all speculative chunks.
    void abandon();

    /// Fetches each chunk's part of these bytes to the client as the chunk ends. This includes earlier chunks.
    void fetchToClient(const Claim& claim, TaskId reader);

private:
    struct Speculative {
        DeviceId device;
        ChunkPlanner::Scratch scratch;
    };

    void addDevices();
    [[nodiscard]] bool awaitsLinks() const;
    [[nodiscard]] bool repays(DeviceId device, double secondsLeft) const;
    void addDevice(const Candidate& candidate);
    bool start(const ChunkScheduler::Chunk& chunk);
    void committed(Interval span);
    void fetchAhead();

    const GridView& _grid;
    const JobView& _job;
    Schedule& _schedule;
    const Work& _work;
    ChunkPlanner& _chunks;
    ChunkScheduler _scheduler;
    std::set<DeviceId> _considered; // added, excluded or dismissed
    const std::set<DeviceId> _retried;
    const std::set<DeviceId> _included;
    std::set<DeviceId> _holders; // of the initial parts
    const bool _startsAlone;
    const bool _expectsRead;
    std::size_t _added = 0;
    std::map<DeviceId, double> _bytesPerUnit;
    std::map<InstructionId, Speculative> _speculative;
    std::vector<Interval> _committed;
    std::map<DeviceId, std::vector<Interval>> _results; // units whose results may be on that device alone
    std::map<TaskId, Claim> _awaitedReads;
    std::deque<Part> _farResults; // that `fetchAhead` has yet to fetch
    double _fetchesEnd = 0;
};

} // namespace jcl::plan
