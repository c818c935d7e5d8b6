// How the engine has programs built, and waits for that.

#include <jcl/engine/Engine.h>
#include <jcl/engine/HistoryWriter.h>
#include <jcl/plan/policy/RunTimes.h>
#include <jcl/plan/policy/Suitability.h>

namespace jcl::engine {

using protocol::DeviceId;
using protocol::ProgramSource;

void Engine::load(const std::shared_ptr<const ProgramSource>& source, const std::vector<DeviceId>& devices) {
    if (_historyWriter && !source->hasOriginal() && !_planner.remembers(source->id))
        record(protocol::HistoryLoaded{_historyWriter->loadHistory(source->id)});
    record(protocol::LoadProgram{source, devices});
}

std::shared_ptr<const plan::ProgramBuilds> Engine::ensureLoaded(const std::shared_ptr<const ProgramSource>& source,
                                                                const std::vector<DeviceId>& devices) {
    if (const auto builds = _planner.programs().find(source->id);
        builds == nullptr || !std::ranges::all_of(devices, [&](DeviceId device) { return builds->contains(device); }))
        load(source, devices);
    return _planner.programs().find(source->id);
}

/// Takes a build whose device was absent when its program was preprocessed, and sends it once that is made up for. The
/// planner sees only a slow build: it issues nothing that follows one before it has ended.
bool Engine::holdsForReading(protocol::Instruction& instruction) {
    const auto* build = std::get_if<protocol::Build>(&instruction.operation);
    if (build == nullptr || !build->source->late ||
        std::ranges::count(build->source->late->served, instruction.location.device()) != 0)
        return false;
    if (!_lateReader)
        _lateReader.emplace(4); // a member that is slow to answer should hold up no other
    _lateReader->post([this, held = std::move(instruction)]() mutable {
        std::shared_ptr<const ProgramSource>& source = std::get<protocol::Build>(held.operation).source;
        const auto extended = std::make_shared<ProgramSource>(*source);
        source->late->extend(held.location.device(), extended->units);
        source = extended;
        const std::lock_guard lock(_mutex);
        _dispatcher.add(std::move(held));
        _dispatcher.dispatch(true);
    });
    return true;
}

/// Waits until one of the pending builds on these devices has ended, or its device is lost.
void Engine::awaitBuild(Lock& lock, protocol::ProgramId program, const std::vector<DeviceId>& devices) {
    const auto pending = [&] {
        const auto builds = _planner.programs().find(program);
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
        const auto builds = _planner.programs().find(source->id);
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
        const plan::ProgramBuilds& builds = *ensureLoaded(source, devices);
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

plan::SplitOutlook Engine::outlookOf(const std::shared_ptr<const protocol::KernelCall>& call, double patience) {
    Lock lock = enter();
    if (patience > 0) {
        _dispatcher.dispatch(true);
        _source->waitUntil(lock, [&] { return _planner.outlookOf(call).awaitsNoTime; }, patience);
    }
    return _planner.outlookOf(call);
}

plan::SplitOutlook Engine::outlookOf(protocol::ProgramId program) {
    const Lock lock = enter();
    return _planner.outlookOf(program);
}

/// Whether one of the best of those devices has built the program, or all have ended. Ranks wait for all. Of the most
/// powerful, the best are those of the client's machine: a program that started on another would have to move back.
bool Engine::isBuiltOnBest(const plan::ProgramBuilds& builds, const std::vector<DeviceId>& devices) const {
    const auto rankOf = [&](DeviceId device) {
        return std::tuple(builds.at(device).error.empty(), plan::powerOf(_planner.members()[device].info, UINT64_MAX),
                          _planner.isNear(device));
    };
    const auto hasEnded = [&](DeviceId device) { return builds.at(device).ended; };
    const auto best = std::ranges::max_element(devices, {}, rankOf);
    const auto suffices = [&](DeviceId device) {
        return hasEnded(device) && rankOf(device) == rankOf(*best) && _rounds == nullptr;
    };
    return std::ranges::all_of(devices, hasEnded) || std::ranges::any_of(devices, suffices);
}

bool Engine::tryBuildOnBest(const std::shared_ptr<const ProgramSource>& source, double patience) {
    Lock lock = enter();
    const std::vector<DeviceId> devices = _planner.members().present();
    const auto builds = ensureLoaded(source, devices);
    const auto isBuilt = [&] { return isBuiltOnBest(*builds, devices); };
    if (patience > 0)
        _source->waitUntil(lock, isBuilt, patience);
    return isBuilt();
}

plan::ProgramBuilds Engine::buildOnBest(const std::shared_ptr<const ProgramSource>& source, bool lingers) {
    constexpr double leastLingering = 0.005; // seconds, for a round trip to a member that is free
    Lock lock = enter();
    const double began = seconds();
    for (;;) {
        std::vector<DeviceId> devices;
        if (!findStandIns(devices, lock))
            return {};
        if (devices.empty())
            continue;
        const std::shared_ptr<const plan::ProgramBuilds> all = ensureLoaded(source, devices);
        if (!isBuiltOnBest(*all, devices)) {
            awaitBuild(lock, source->id, devices);
            continue;
        }
        const auto hasEnded = [&](DeviceId device) { return all->at(device).ended; };
        if (lingers)
            _source->waitUntil(
                lock, [&] { return std::ranges::all_of(devices, hasEnded); },
                std::max(seconds() - began, leastLingering));
        plan::ProgramBuilds builds;
        for (const DeviceId device : devices)
            builds[device] = all->at(device);
        return builds;
    }
}

} // namespace jcl::engine
