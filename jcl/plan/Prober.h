#pragma once

#include <jcl/plan/ChunkPlanner.h>

namespace jcl::plan {

/// Times a device on a part of a job whose results are thrown away, so that no job has to wait to learn its speed.
class Prober {
public:
    Prober(World& world, const Work& work, Task& task) : _world(world), _work(work), _task(task) {}

    /// Whether so much work has been done since its speed was measured that measuring again costs next to nothing.
    [[nodiscard]] bool stale(DeviceId device) const;

    /// Starts a probe if the device is idle, and its speed is unknown, stale, or from too short a run.
    void probeIfDue(const Candidate& candidate);

private:
    [[nodiscard]] std::uint64_t sizeFor(const Candidate& candidate) const;

    World& _world;
    const Work& _work;
    Task& _task;
};

} // namespace jcl::plan
