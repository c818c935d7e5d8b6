#pragma once

#include <jcl/plan/commands/PartialResults.h>
#include <jcl/plan/commands/PlanCache.h>
#include <jcl/plan/commands/WorkingCopies.h>
#include <jcl/plan/policy/Prober.h>

namespace jcl::plan {

/// Turns chunks of one job into instructions: windows, the transfers that fill them, and the launch.
class ChunkPlanner {
public:
    /// The private memory that a speculative chunk writes to.
    struct Scratch {
        std::vector<WindowId> windows;
        std::optional<PartialResults::Rows> rows;
    };

    struct Started {
        InstructionId launch;
        Scratch scratch;
    };

    ChunkPlanner(const GridView& grid, Members& members, Schedule& schedule, Memory& memory, const Work& work,
                 Task& task, WorkingCopies* copies)
        : _grid(grid), _members(members), _schedule(schedule), _memory(memory), _work(work), _task(task),
          _copies(copies) {}

    /// Launches nothing, and fails the task, if the chunk's input is spoiled.
    std::optional<Started> start(const Chunk& chunk);

    /// Like `start`, for all of a job that repeats the one of that plan.
    void repeat(const PlanCache::Plan& plan, double expectedSeconds);

    /// Call before chunks go to a second device. Later calls do nothing.
    void shareBuffers() {
        if (_work.merges())
            _copies->begin();
    }
    [[nodiscard]] bool sharesBuffers() const { return _copies->inUse(); }

    /// Starts those of the probes for which there is room, unless the task has failed.
    void start(const std::vector<Probe>& probes);

    /// Starts a transfer for which nothing waits.
    void prefetch(const Candidate& candidate, const Prefetch& input);

    /// Whether the device has the scratch memory to run these units speculatively.
    [[nodiscard]] bool hasScratchFor(const Candidate& candidate, Interval span);

    /// Fetches to the client the bytes that these units write; with a `limit`, only those within it.
    void fetchResults(Interval span, TaskId owner, const std::optional<Claim>& limit = {});

    /// Makes a speculative chunk's results the contents of its buffers.
    void commit(Interval span, const Scratch& scratch);

    void discard(const Scratch& scratch);

    /// Discards the results of a pending speculative chunk. Only its timing is still used.
    void orphan(DeviceId device, const Scratch& scratch);

private:
    using Requests = PooledVector<Allocator::Request>;

    [[nodiscard]] bool worksInPlace(DeviceId device, BufferId buffer) const;
    Requests requestsFor(const Chunk& chunk);
    FailurePointer fetchInput(const Chunk& chunk, const Requests& requests, Owner owner);
    Launch launchOf(const Chunk& chunk, const Requests& requests, WindowTable::InstructionBuilder& access);
    void useRows(const Chunk& chunk, const Allocator::Request& rows, Launch& launch,
                 WindowTable::InstructionBuilder& access);
    WindowTable::InstructionBuilder builderFor(DeviceId device, Owner owner, Interval span, double expectedSeconds);
    InstructionId issue(WindowTable::InstructionBuilder& access, Instruction::Operation launch);
    void noteWrites(Interval span, const Window& window);

    const GridView& _grid;
    Members& _members;
    Schedule& _schedule;
    Memory& _memory;
    const Work& _work;
    Task& _task;
    WorkingCopies* const _copies; // null if `_work` is on the copies already
};

} // namespace jcl::plan
