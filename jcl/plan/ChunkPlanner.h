#pragma once

#include <jcl/plan/PartialResults.h>

namespace jcl::plan {

/// For a kernel that has not been rewritten. The window is null unless the argument is a buffer that is touched.
LaunchArgument argumentAsWritten(const CallArgument& argument, Parameter::Space space, const Window* window);

/// Turns chunks of one job into instructions: windows, the transfers that fill them, and the launch.
class ChunkPlanner {
public:
    struct Chunk {
        Candidate candidate;
        Interval span;
        Interval reach; ///< The units that the device may come to run, for which new windows are made.
        double expectedSeconds = 0;
        bool speculative = false;              ///< Writes to scratch windows, and nothing waits for it.
        std::vector<Interval> fetchFirst = {}; ///< Units whose results must reach the client before it starts.
        const Layout* layout = nullptr;        ///< That it follows, if any.
    };

    /// Where a tentative chunk writes.
    struct Scratch {
        std::vector<WindowId> windows;
        std::optional<PartialResults::Rows> rows;
    };

    struct Started {
        InstructionId launch;
        Scratch scratch;
    };

    ChunkPlanner(World& world, const Work& work, Task& task) : _world(world), _work(work), _task(task) {}

    /// Launches nothing, and fails the task, if the chunk's input is spoiled.
    std::optional<Started> start(const Chunk& chunk);

    /// Whether the device has room for these units to be tentative.
    [[nodiscard]] bool mayTry(const Candidate& candidate, Interval span);

    /// Fetches to the client what these units write, or only what of that lies within `limit`.
    void fetchResults(Interval span, TaskId owner, const std::optional<Claim>& limit = {});

    /// Makes what a tentative chunk has written the buffers' contents.
    void commit(Interval span, const Scratch& scratch);

    void discard(const Scratch& scratch);

    /// Gives up a tentative chunk that is in flight. All that is still wanted of it is its time.
    void orphan(DeviceId device, const Scratch& scratch);

private:
    using Requests = std::vector<Allocator::Request>;

    Requests requestsFor(const Chunk& chunk);
    FailurePointer fetchInput(const Chunk& chunk, const Requests& requests, Owner owner);
    Launch launchOf(const Chunk& chunk, const Requests& requests, WindowTable::InstructionBuilder& access);
    void useRows(const Chunk& chunk, const Allocator::Request& rows, Launch& launch,
                 WindowTable::InstructionBuilder& access);
    void noteWrites(Interval span, const Window& window);

    World& _world;
    const Work& _work;
    Task& _task;
};

} // namespace jcl::plan
