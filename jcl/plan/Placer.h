#pragma once

#include <jcl/plan/Forecaster.h>

namespace jcl::plan {

/// Chooses the device for a job that runs whole. While every device has work, it puts that off: a choice is better
/// made late, and shorter jobs may then go first.
class Placer {
public:
    Placer(World& world, const Roster& roster, Task& task)
        : _world(world), _roster(roster), _task(task), _forecaster(world, roster, task) {}

    /// Gives devices to those of the waiting jobs that should start now. Returns whether there are any.
    static bool placeSome(World& world, std::vector<Placer*> waiting);

    /// Whether it has a device, which can still run the job. The task's outcome then says which, and why.
    [[nodiscard]] bool placed() const { return _roster.find(_task.outcome.placement.device) != nullptr; }

    /// For a job that has started. It stays without a device only if it should wait for a build.
    void placeNow();

    /// By one of the policies that take one device.
    void placeBy(Balancing::Kind policy);

    /// Of the run, as it was placed. 0 if unknown.
    [[nodiscard]] double expectedSeconds() const { return _expectedSeconds; }

private:
    using Prospect = Forecaster::Prospect;
    using Choice = std::pair<const Prospect*, Placement::Reason>;

    bool consider(Forecaster::Promises& promises, bool mayWait);
    [[nodiscard]] Choice choose(const std::vector<Prospect>& prospects);
    [[nodiscard]] double slackOf(const Prospect& chosen) const;
    void settle(const std::vector<Prospect>& prospects, Choice choice);
    void noteRegret(const std::vector<Prospect>& prospects, const Prospect& chosen);
    [[nodiscard]] BufferRecord* largestBuffer();

    World& _world;
    const Roster& _roster;
    Task& _task;
    Forecaster _forecaster;
    std::optional<double> _since; // when it began to wait for nothing but a device
    double _due = 0;              // the earlier, the sooner its turn
    double _reviewAt = 0;
    std::pair<DeviceId, double> _promise;
    double _expectedSeconds = 0;
};

} // namespace jcl::plan
