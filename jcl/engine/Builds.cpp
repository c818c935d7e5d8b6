// How the engine has programs built, and waits for that.

#include <jcl/engine/Engine.h>
#include <jcl/engine/HistoryWriter.h>
#include <jcl/plan/policy/Suitability.h>

namespace jcl::engine {

using protocol::DeviceId;
using protocol::ProgramSource;

void Engine::load(const std::shared_ptr<const ProgramSource>& source, const std::vector<DeviceId>& devices) {
    if (_historyWriter && !_planner.remembers(source->id))
        record(protocol::HistoryLoaded{_historyWriter->loadHistory(source->id)});
    record(protocol::LoadProgram{source, devices});
}

/// Waits until one of the pending builds on these devices has ended, or its device is lost.
void Engine::awaitBuild(Lock& lock, protocol::ProgramId program, const std::vector<DeviceId>& devices) {
    const auto pending = [&] {
        const plan::ProgramBuilds* builds = _planner.programs().find(program);
        return std::ranges::count_if(devices, [&](DeviceId device) {
            return builds != nullptr && builds->contains(device) && !builds->at(device).ended &&
                   _planner.members()[device].isPresent();
        });
    };
    _source->waitUntil(lock, [&, before = pending()] { return pending() != before; }, forever);
}

/// Adds all present members to `devices`, or else waits for one to join. Returns false once the time to wait is over.
bool Engine::findStandIns(std::vector<DeviceId>& devices, Lock& lock) {
    if (const std::vector<DeviceId> present = _planner.members().present(); !present.empty()) {
        devices.insert(devices.end(), present.begin(), present.end());
        return true;
    }
    const std::chrono::duration<double> left(_planner.awaitDevicesUntil() - seconds());
    _progressed.wait_for(lock, left);
    return left.count() > 0;
}

Engine::Builds Engine::build(const std::shared_ptr<const ProgramSource>& source, const std::string& kernel,
                             std::vector<DeviceId>& devices) {
    Lock lock = enter();
    for (;;) {
        const plan::ProgramBuilds* builds = _planner.programs().find(source->id);
        bool open = false;
        bool unasked = false;
        for (const DeviceId device : devices) {
            const bool asked = builds != nullptr && builds->contains(device);
            if (const auto* signature = asked ? plan::findKernel(builds->at(device), kernel) : nullptr)
                return {*signature, {}};
            if (_planner.members()[device].isPresent()) {
                unasked = unasked || !asked;
                open = open || !asked || !builds->at(device).ended;
            }
        }
        if (!open) {
            Builds none{nullptr, builds != nullptr ? *builds : plan::ProgramBuilds()};
            const auto lost = [this](DeviceId device) { return !_planner.members()[device].isPresent(); };
            if (_planner.recovers() && std::ranges::all_of(devices, lost) && findStandIns(devices, lock))
                continue;
            return none;
        }
        if (unasked)
            load(source, devices);
        else
            awaitBuild(lock, source->id, devices);
    }
}

plan::ProgramBuilds Engine::buildOnAll(const std::shared_ptr<const ProgramSource>& source,
                                       const std::vector<DeviceId>& devices) {
    Lock lock = enter();
    for (;; awaitBuild(lock, source->id, devices)) {
        if (const plan::ProgramBuilds* builds = _planner.programs().find(source->id);
            builds == nullptr ||
            !std::ranges::all_of(devices, [&](DeviceId device) { return builds->contains(device); }))
            load(source, devices);
        const plan::ProgramBuilds& builds = *_planner.programs().find(source->id);
        if (std::ranges::all_of(devices, [&](DeviceId device) {
                return builds.at(device).ended || !_planner.members()[device].isPresent();
            }))
            return builds;
    }
}

std::vector<DeviceId> Engine::awaitPresent() {
    Lock lock = enter();
    std::vector<DeviceId> devices = _planner.members().present();
    while (devices.empty() && _planner.recovers() && findStandIns(devices, lock)) {
    }
    return devices;
}

plan::ProgramBuilds Engine::buildOnPresent(const std::shared_ptr<const ProgramSource>& source) {
    for (plan::ProgramBuilds builds;;) {
        std::vector<DeviceId> devices;
        Lock lock = enter();
        std::erase_if(builds, [this](const auto& build) {
            return !build.second.ended || !_planner.members()[build.first].isPresent();
        });
        if (!builds.empty() || !findStandIns(devices, lock))
            return builds;
        lock.unlock();
        builds = buildOnAll(source, devices);
    }
}

} // namespace jcl::engine
