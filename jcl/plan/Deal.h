#pragma once

#include <jcl/plan/ChunkPlanner.h>
#include <jcl/plan/Dealer.h>
#include <jcl/plan/Roster.h>

#include <set>

namespace jcl::plan {

/// Carries out a dealer's decisions for one job: seats devices, starts their chunks, commits or recalls them.
class Deal {
public:
    struct Terms {
        Dealer::Sizes fixed = {};
        Partition homes = {};            ///< Where the data lies, if on the devices.
        std::set<DeviceId> benched = {}; ///< These take no part while any other can.
        std::set<DeviceId> retried = {}; ///< These start as if their speeds were unknown.
    };

    Deal(World& world, Task& task, Roster& roster, Terms terms);

    /// Starts the chunks that should start now. Returns whether every unit is in a chunk that counts.
    bool advance();

    [[nodiscard]] bool isTentative(InstructionId launch) const { return _tentative.contains(launch); }

    /// A launch that is not astray has ended well.
    void finished(InstructionId launch, const Flight& flight, double seconds);

    /// Takes the device off the table. Its tentative chunks go astray, and back into the queue.
    void dismiss(DeviceId device);

    /// The same, but the device comes back once they have ended.
    void reseat(DeviceId device);

    /// Gives up all tentative chunks.
    void abandon();

    /// From now on, and for those so far, each chunk's part of these bytes comes home as it ends.
    void sendHome(const Claim& claim, TaskId reader);

private:
    struct Tentative {
        DeviceId device;
        ChunkPlanner::Scratch scratch;
    };

    void seat(const Candidate& candidate);
    bool start(const Dealer::Chunk& chunk);
    void committed(Interval span);

    World& _world;
    Task& _task;
    Roster& _roster;
    const Work& _work;
    ChunkPlanner _chunks;
    Dealer _dealer;
    std::set<DeviceId> _considered; // seated, benched or dismissed
    const std::set<DeviceId> _retried;
    std::map<DeviceId, double> _bytesPerUnit;
    std::map<InstructionId, Tentative> _tentative;
    std::vector<Interval> _committed;
    std::map<DeviceId, std::vector<Interval>> _results; // that may lie only there
    std::map<TaskId, Claim> _homeward;
};

} // namespace jcl::plan
