#include <jcl/plan/Roster.h>

#include <fmt/format.h>

#include <algorithm>

namespace jcl::plan {

Roster::Roster(World& world, std::shared_ptr<const KernelCall> call, Outcome& outcome)
    : _world(world), _call(std::move(call)), _builds(world.programs.load(_call->source, _call->devices)),
      _outcome(outcome), _building(_call->devices) {}

void Roster::fixWork() {
    GroupLimits limits{_call->signature->maxGroupSize};
    for (const DeviceId device : _call->devices) {
        limits.include(_world.members[device].info);
        if (const auto* signature = findKernel(_builds->at(device), _call->signature->name))
            limits.items = std::min(limits.items, (*signature)->maxGroupSize);
    }
    _work = Work(_call, limits);
    _world.costs.expect(_work);
}

void Roster::update() {
    if (!_work.call)
        fixWork();
    std::erase_if(_building, [this](DeviceId device) {
        const Member& member = _world.members[device];
        const ProgramBuild& build = _builds->at(device);
        if (member.lost.empty() && !build.ended)
            return false;
        auto verdict = member.lost.empty() ? judge(_work, device, member, build) : member.lost;
        if (const auto* candidate = std::get_if<Candidate>(&verdict))
            _suitable.insert(std::ranges::lower_bound(_suitable, device, {}, &Candidate::device), *candidate);
        else
            _outcome.tallies[device.value].leftOut = std::get<std::string>(std::move(verdict));
        return true;
    });
}

const Candidate* Roster::find(DeviceId device) const {
    const auto found = std::ranges::find(_suitable, device, &Candidate::device);
    return found == _suitable.end() ? nullptr : &*found;
}

void Roster::exclude(DeviceId device, std::string reason) {
    std::erase_if(_suitable, [&](const Candidate& candidate) { return candidate.device == device; });
    std::erase(_building, device);
    _outcome.tallies[device.value].leftOut = std::move(reason);
}

FailurePointer Roster::noneLeft() const {
    const std::string& name = _call->signature->name;
    std::string message = _call->reducing.generated()
                              ? fmt::format("no device can run reduction '{}'",
                                            name.substr(std::min(name.size(), Reducing::kernelPrefix.size())))
                              : fmt::format("no device can run kernel '{}'", name);
    bool allLost = true;
    for (const DeviceId device : _call->devices) {
        const Member& member = _world.members[device];
        message += fmt::format("\n  {}: {}", member.info.label(), _outcome.tallies[device.value].leftOut);
        allLost = allLost && !member.lost.empty();
    }
    return makeFailure(allLost ? Failure::Cause::Connection : Failure::Cause::Device, message, _outcome.task);
}

} // namespace jcl::plan
