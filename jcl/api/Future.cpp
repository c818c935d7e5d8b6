#include <jcl/api/DeviceRegistry.h>
#include <jcl/api/Failures.h>
#include <jcl/api/Internals.h>
#include <jcl/api/Reports.h>
#include <jcl/engine/replica/RankRounds.h>
#include <jcl/system/Clock.h>

namespace jcl {

using detail::Internals;
using Stage = engine::TaskHandle::Stage;

Report detail::makeReport(double seconds, const std::vector<Device>& devices,
                          const std::vector<protocol::DeviceStats>& deviceStats, const protocol::Recovery& recovery,
                          const source::LineMap& lines, const protocol::Placement& placement) {
    std::vector<DeviceReport> reports;
    reports.reserve(deviceStats.size());
    for (std::size_t i = 0; i < deviceStats.size(); ++i) {
        protocol::DeviceStats stats = deviceStats.at(i);
        if (stats.leftOut.find('\n') != std::string::npos) // it holds a build log
            stats.leftOut = lines.translate(stats.leftOut);
        reports.push_back(Internals::make<DeviceReport>({devices[i], std::move(stats)}));
    }
    return Internals::make<Report>({seconds, std::move(reports), recovery, placement});
}

Report Future::get() const {
    wait();
    static const auto& none = *new source::LineMap();
    const source::LineMap& lines = _state->lines ? *_state->lines : none;
    const auto devices = _state->devices->current();
    std::vector<protocol::DeviceStats> deviceStats(_state->handles.empty() ? devices->size() : 0);
    protocol::Recovery recovery;
    double seconds = 0;
    for (const auto& taskHandle : _state->handles) {
        detail::throwIf(taskHandle->outcome.failure, lines);
        seconds =
            std::max(seconds, taskHandle->submittedAt - _state->handles.front()->submittedAt + taskHandle->seconds);
        recovery = taskHandle->recovery.rollbacks >= recovery.rollbacks ? taskHandle->recovery : recovery;
        deviceStats.resize(std::max(deviceStats.size(), taskHandle->outcome.deviceStats.size()));
        for (std::size_t i = 0; i < taskHandle->outcome.deviceStats.size(); ++i) {
            deviceStats[i].add(taskHandle->outcome.deviceStats[i]);
            if (_state->handles.size() > 1) // a device that one part of a collective does not use is not left out
                deviceStats[i].leftOut.clear();
        }
    }
    return detail::makeReport(seconds, *devices, deviceStats, recovery, lines,
                              _state->handles.size() == 1 ? _state->handles.front()->outcome.placement
                                                          : protocol::Placement());
}

void Future::wait() const {
    std::ignore = wait(std::chrono::duration<double>::max());
}

bool Future::wait(std::chrono::duration<double> limit) const {
    const State& state = Internals::state(*this);
    const auto ended = [](const auto& taskHandle) { return taskHandle->reached(Stage::Ended); };
    if (std::ranges::all_of(state.handles, ended))
        return true;
    const auto engine = state.engine.lock();
    const double seconds = std::min(limit.count(), engine::Engine::forever);
    if (engine && engine->rounds() != nullptr)
        return engine->rounds()->runRoundsUntil([&] { return std::ranges::all_of(state.handles, ended); }, seconds);
    const double end = system::steadySeconds() + seconds;
    return std::ranges::all_of(state.handles, [&](const auto& taskHandle) {
        const double left = end - system::steadySeconds();
        return engine ? engine->await(*taskHandle, Stage::Ended, left) : taskHandle->sleepUntil(Stage::Ended, left);
    });
}

void Future::whenEnded(std::function<void()> callback) const {
    const std::shared_ptr<void> last(nullptr, [callback = std::move(callback)](void*) { callback(); });
    for (const auto& taskHandle : Internals::state(*this).handles)
        taskHandle->whenEnded([last](const engine::TaskHandle&) {}); // a watcher is dropped once it has been called
}

double Future::progress() const {
    const State& state = Internals::state(*this);
    const auto engine = state.engine.lock();
    double sum = 0;
    for (const auto& taskHandle : state.handles) {
        if (taskHandle->reached(Stage::Ended))
            sum += taskHandle->outcome.progress;
        else if (engine)
            sum += engine->progress(*taskHandle);
    }
    return state.handles.empty() ? 1 : sum / static_cast<double>(state.handles.size());
}

void Future::cancel() const {
    if (const auto engine = Internals::state(*this).engine.lock()) {
        for (const auto& taskHandle : _state->handles)
            engine->cancel(*taskHandle);
    }
}

} // namespace jcl
