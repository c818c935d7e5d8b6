#pragma once

#include <jcl/plan/Suitability.h>
#include <jcl/plan/Task.h>
#include <jcl/plan/World.h>

namespace jcl::plan {

/// Names the kernel, or the function of a reduction, in a message.
std::string labelOf(const KernelCall& call);

/// Which of a job's devices can run it, as their builds come in. It notes in the outcome why one cannot.
class EligibleDevices {
public:
    /// A job on trial gets one device only, and none in the client's process.
    EligibleDevices(World& world, std::shared_ptr<const KernelCall> call, Task& task);

    /// Adds a device to those of the job, unless it is one.
    void addDevice(DeviceId device);

    /// Judges the devices whose builds have ended. The first call fixes `work()`. If a loss leaves the job no device
    /// and the planner recovers, the others stand in.
    void update();

    [[nodiscard]] const std::vector<DeviceId>& devices() const { return _devices; }
    [[nodiscard]] const Work& work() const { return _work; }
    [[nodiscard]] const std::vector<Candidate>& suitable() const { return _suitable; }
    /// Whether the adaptive policy may deal the job out. A dealer weighs all devices for each chunk, and needs a host.
    [[nodiscard]] bool mayRunDynamically() const {
        constexpr std::ptrdiff_t mostDevices = 32;
        const auto isPresent = [this](DeviceId device) { return _world.members[device].lost.empty(); };
        return !_world.members.replicated() && std::ranges::count_if(_devices, isPresent) <= mostDevices;
    }

    [[nodiscard]] const Candidate* find(DeviceId device) const;
    [[nodiscard]] const std::vector<DeviceId>& building() const { return _building; }

    [[nodiscard]] const ProgramBuild& buildOn(DeviceId device) const { return _builds->at(device); }

    void exclude(DeviceId device, std::string reason);

    /// Whether it is still worth waiting for a lost device to return. If so, it asks for a tick at the end of that.
    bool awaitsDevices();

    /// Says why each device is left out.
    [[nodiscard]] FailurePointer noneLeft() const;

private:
    void fixWork();
    void addAllPresent();
    void assessBuilt();
    [[nodiscard]] std::string exclusionOf(const Member& member) const;

    World& _world;
    const std::shared_ptr<const KernelCall> _call;
    const std::shared_ptr<const ProgramBuilds> _builds;
    Outcome& _outcome;
    const TrackedCommand& _tracked;
    Work _work;
    std::vector<DeviceId> _devices;
    std::vector<DeviceId> _building;
    std::vector<Candidate> _suitable; // in the order of the devices
};

} // namespace jcl::plan
