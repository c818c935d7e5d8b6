#pragma once

#include <jcl/plan/commands/Task.h>
#include <jcl/plan/policy/JobView.h>

namespace jcl::plan {

/// Tracks which of a job's devices can run it, as their builds end. The outcome gets the reason for each that cannot.
class EligibleDevices : public JobView {
public:
    /// A job that is suspected of a crash gets only one device, and never one in the client's process.
    EligibleDevices(const GridView& grid, ProgramTable& programs, CostModel& costs,
                    std::shared_ptr<const KernelCall> call, Task& owner);

    /// One of these comes first: the call's devices are listed to be assessed, or an earlier job's work is taken over.
    void listDevices();
    void reuse(const Work& earlier);

    /// Replaces the call by one with narrower footprints. Once `work()` is fixed, its units and candidates stay.
    void narrow(const std::shared_ptr<const KernelCall>& call) {
        _call = call;
        _work.call = _work.call ? call : nullptr;
    }

    /// Adds a device to the job's devices, unless it is already among them.
    void addDevice(DeviceId device);

    /// Assesses the devices whose builds have ended. The first call fixes `work()`. If a loss leaves the job no device
    /// and recovery is on, all other members are added.
    void update();

    [[nodiscard]] const ProgramBuild& buildOn(DeviceId device) const { return _builds->at(device); }

    void exclude(DeviceId device, std::string reason);

    /// Whether nothing is known to keep the device from running the job.
    [[nodiscard]] bool couldRun(DeviceId device) const {
        return find(device) != nullptr || std::ranges::count(_building, device) != 0;
    }

    /// Whether it is still worth waiting for a lost device to return.
    [[nodiscard]] bool awaitsDevices() const;

    /// The failure of a job that no device can run. Its message gives the reason for each device.
    [[nodiscard]] FailurePointer noneLeft() const;

private:
    void fixWork(bool mayChooseWhole);
    void addAllPresent();
    void assessBuilt();
    [[nodiscard]] std::string exclusionOf(const Member& member) const;

    const GridView& _grid;
    ProgramTable& _programs;
    CostModel& _costs;
    std::shared_ptr<const KernelCall> _call;
    const std::shared_ptr<const ProgramBuilds> _builds;
    Outcome& _outcome;
    const TrackedCommand& _tracked;
    bool _isWholeByChoice = false;
};

} // namespace jcl::plan
