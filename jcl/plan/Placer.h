#pragma once

#include <jcl/plan/Forecaster.h>

namespace jcl::plan {

/// Chooses the device for a job that runs whole. While every device has work, it puts that off: a choice is better
/// made late, and shorter jobs may then go first.
class Placer {
public:
    Placer(World& world, const EligibleDevices& eligible, Task& task)
        : _world(world), _eligible(eligible), _task(task), _forecaster(world, eligible, task) {}

    /// Gives devices to those of the waiting jobs that should start now. Returns whether there are any.
    static bool placeSome(World& world, std::vector<Placer*> waiting);

    /// Whether it has a device, which can still run the job. The task's outcome then says which, and why.
    [[nodiscard]] bool placed() const { return _eligible.find(_task.outcome.placement.device) != nullptr; }

    /// For a job that has started. It stays without a device only if it should wait for a build.
    void placeNow();

    /// By one of the policies that take one device.
    void placeBy(Balancing::Kind policy);

    /// Of the run, as it was placed. 0 if unknown.
    [[nodiscard]] double expectedSeconds() const { return _expectedSeconds; }

private:
    using Estimate = Forecaster::Estimate;
    using Choice = std::pair<const Estimate*, Placement::Reason>;

    bool consider(Forecaster::Reservations& reservations, bool mayWait);
    [[nodiscard]] Choice choose(const std::vector<Estimate>& estimates);
    [[nodiscard]] double slackOf(const Estimate& chosen) const;
    void settle(const std::vector<Estimate>& estimates, Choice choice);
    void noteRegret(const std::vector<Estimate>& estimates, const Estimate& chosen);
    [[nodiscard]] BufferRecord* largestBuffer();

    World& _world;
    const EligibleDevices& _eligible;
    Task& _task;
    Forecaster _forecaster;
    std::optional<double> _since; // when it began to wait for nothing but a device
    double _due = 0;              // the earlier, the sooner its turn
    double _reviewAt = 0;
    std::pair<DeviceId, double> _reservation;
    double _expectedSeconds = 0;
};

} // namespace jcl::plan
