#include <jcl/plan/commands/EligibleDevices.h>

#include <fmt/format.h>

#include <algorithm>

namespace jcl::plan {

EligibleDevices::EligibleDevices(const GridView& grid, ProgramTable& programs, CostModel& costs,
                                 std::shared_ptr<const KernelCall> call, Task& owner)
    : JobView(grid, owner.id(), owner.claims, owner.serialQueue), _grid(grid), _programs(programs), _costs(costs),
      _call(std::move(call)), _builds(programs.load(_call->source, _call->devices)), _outcome(owner.outcome),
      _tracked(owner.tracked) {}

void EligibleDevices::listDevices() {
    _building = _devices = _call->devices;
    if (_call->anyDevice && _devices.size() < _grid.members.size())
        addAllPresent();
}

void EligibleDevices::reuse(const Work& earlier) {
    _work = earlier;
    _work.call = _call;
}

void EligibleDevices::addDevice(DeviceId device) {
    if (std::ranges::count(_devices, device) != 0)
        return;
    _devices.push_back(device);
    _building.push_back(device);
    _programs.load(_call->source, {device});
}

void EligibleDevices::addAllPresent() {
    for (const DeviceId device : _grid.members.present())
        addDevice(device);
}

/// Why the member is excluded regardless of its build. Empty if it is not.
std::string EligibleDevices::exclusionOf(const Member& member) const {
    if (member.isPresent() && !_tracked.crash.empty() && (member.info.isLocal() || !_suitable.empty()))
        return "the job may have crashed a device, so it runs on one worker alone";
    return member.whyAbsent;
}

void EligibleDevices::fixWork(bool mayChooseWhole) {
    GroupLimits limits{_call->signature->maxGroupSize};
    for (const DeviceId device : _devices) {
        limits.include(_grid.members[device].info);
        if (const auto* signature = findKernel(_builds->at(device), _call->signature->name))
            limits.items = std::min(limits.items, (*signature)->maxGroupSize);
    }
    _work = Work(_call, limits);
    const auto isShared = [this](DeviceId device) { return _grid.members[device].load.duty > 0.25; };
    const auto canMerge = [this](DeviceId device) {
        return _grid.members[device].isPresent() && hasRoomToMerge(_work, _grid.members[device]);
    };
    // Whole kernels side by side move less data.
    const bool prefersWhole = _call->balancing.kind == Balancing::Kind::EarliestFinish;
    _isWholeByChoice = mayChooseWhole && ((prefersWhole && fitsEasily(*_call, _grid.members, _devices)) ||
                                          (_call->yields && std::ranges::any_of(_devices, isShared)));
    if (_isWholeByChoice ||
        (_work.merges() && std::ranges::count_if(_devices, canMerge) < (_call->expectsDevices ? 1 : 2))) {
        _work.unitSteps = _work.range.steps();
        _work.units = 1;
    }
    _costs.expect(_work, _devices, _grid.clock.worked);
}

void EligibleDevices::update() {
    if (!_work.call)
        fixWork(true);
    assessBuilt();
    const auto out = [this](DeviceId device) { return !exclusionOf(_grid.members[device]).empty(); };
    if (_grid.members.recovers && _suitable.empty() && _building.empty() && std::ranges::any_of(_devices, out)) {
        addAllPresent();
        assessBuilt();
    }
    if (_isWholeByChoice && _suitable.empty() && _building.empty()) { // the devices that are left may hold it in chunks
        fixWork(false);
        _building = _devices;
        assessBuilt();
    }
}

void EligibleDevices::assessBuilt() {
    std::erase_if(_building, [this](DeviceId device) {
        const Member& member = _grid.members[device];
        const ProgramBuild& build = _builds->at(device);
        const std::string bar = exclusionOf(member);
        if (bar.empty() && !build.ended)
            return false;
        auto verdict = bar.empty() ? assess(_work, device, member, build) : bar;
        if (const auto* candidate = std::get_if<Candidate>(&verdict))
            _suitable.insert(std::ranges::lower_bound(_suitable, device, {}, &Candidate::device), *candidate);
        else
            _outcome.deviceStats[device.value].leftOut = std::get<std::string>(std::move(verdict));
        return true;
    });
}

void EligibleDevices::exclude(DeviceId device, std::string reason) {
    std::erase_if(_suitable, [&](const Candidate& candidate) { return candidate.device == device; });
    std::erase(_building, device);
    _outcome.deviceStats[device.value].leftOut = std::move(reason);
}

bool EligibleDevices::awaitsDevices() const {
    return _grid.members.recovers && _grid.clock.now < _grid.members.awaitDevicesUntil &&
           std::ranges::any_of(_devices, [this](DeviceId device) { return !_grid.members[device].isPresent(); });
}

FailurePointer EligibleDevices::noneLeft() const {
    std::string message = "no device can run " + _call->label();
    bool allLost = true;
    for (const DeviceId device : _devices) {
        const Member& member = _grid.members[device];
        message += fmt::format("\n  {}: {}", member.info.label(), _outcome.deviceStats[device.value].leftOut);
        allLost = allLost && !member.isPresent();
    }
    return makeFailure(allLost ? Failure::Cause::Connection : Failure::Cause::Device, message, _outcome.task);
}

} // namespace jcl::plan
