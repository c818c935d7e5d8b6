#pragma once

#include <jcl/plan/commands/Task.h>
#include <jcl/plan/policy/JobView.h>

namespace jcl::plan {

/// Which of a job's devices can run it, as their builds come in. It notes in the outcome why one cannot.
class EligibleDevices : public JobView {
public:
    /// A job on trial gets one device only, and none in the client's process.
    EligibleDevices(const GridView& grid, ProgramTable& programs, CostModel& costs,
                    std::shared_ptr<const KernelCall> call, Task& owner);

    /// Adds a device to those of the job, unless it is one.
    void addDevice(DeviceId device);

    /// Judges the devices whose builds have ended. The first call fixes `work()`. If a loss leaves the job no device
    /// and the planner recovers, the others stand in.
    void update();

    [[nodiscard]] const ProgramBuild& buildOn(DeviceId device) const { return _builds->at(device); }

    void exclude(DeviceId device, std::string reason);

    /// Whether it is still worth waiting for a lost device to return.
    [[nodiscard]] bool awaitsDevices() const;

    /// Says why each device is left out.
    [[nodiscard]] FailurePointer noneLeft() const;

private:
    void fixWork();
    void addAllPresent();
    void assessBuilt();
    [[nodiscard]] std::string exclusionOf(const Member& member) const;

    const GridView& _grid;
    ProgramTable& _programs;
    CostModel& _costs;
    const std::shared_ptr<const KernelCall> _call;
    const std::shared_ptr<const ProgramBuilds> _builds;
    Outcome& _outcome;
    const TrackedCommand& _tracked;
};

} // namespace jcl::plan
