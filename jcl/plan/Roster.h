#pragma once

#include <jcl/plan/Suitability.h>
#include <jcl/plan/Task.h>
#include <jcl/plan/World.h>

namespace jcl::plan {

/// Which of a job's devices can run it, as their builds come in. It notes in the outcome why one cannot.
class Roster {
public:
    Roster(World& world, std::shared_ptr<const KernelCall> call, Outcome& outcome);

    /// Judges the devices whose builds have ended. The first call fixes `work()`.
    void update();

    [[nodiscard]] const Work& work() const { return _work; }
    [[nodiscard]] const std::vector<Candidate>& suitable() const { return _suitable; }
    [[nodiscard]] const Candidate* find(DeviceId device) const;
    [[nodiscard]] const std::vector<DeviceId>& building() const { return _building; }

    [[nodiscard]] const ProgramBuild& buildOn(DeviceId device) const { return _builds->at(device); }

    void exclude(DeviceId device, std::string reason);

    /// Says why each device is left out.
    [[nodiscard]] FailurePointer noneLeft() const;

private:
    void fixWork();

    World& _world;
    const std::shared_ptr<const KernelCall> _call;
    const std::shared_ptr<const ProgramBuilds> _builds;
    Outcome& _outcome;
    Work _work;
    std::vector<DeviceId> _building;
    std::vector<Candidate> _suitable; // in the order of the devices
};

} // namespace jcl::plan
