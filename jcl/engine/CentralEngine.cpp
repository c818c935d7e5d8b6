#include <jcl/engine/CentralEngine.h>

namespace jcl::engine {

CentralEngine::CentralEngine(const settings::Settings& settings, bool recovers, bool expectsWorkers)
    : Engine(settings, recovers, expectsWorkers, settings.isOn("history")), _alarmClock([this] { soundAlarms(); }) {}

CentralEngine::~CentralEngine() {
    close([this] { return _handles.empty(); });
    _alarmSet.notify_one();
}

double CentralEngine::seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - _opened).count();
}

void CentralEngine::admit(plan::Output& output) {
    if (output.wakeAt && (!_alarm || *output.wakeAt < *_alarm)) {
        _alarm = output.wakeAt;
        _alarmSet.notify_one();
    }
}

void CentralEngine::soundAlarms() {
    Lock lock(_mutex);
    while (!_closed) {
        if (!_alarm) {
            _alarmSet.wait(lock);
        } else if (const double left = *_alarm - seconds(); left > 0) {
            _alarmSet.wait_for(lock, std::chrono::duration<double>(left));
        } else {
            _alarm.reset();
            record(protocol::Tick());
        }
    }
}

void CentralEngine::dispatch(bool urgent) {
    Engine::dispatch(urgent);
    std::erase_if(_turns, [this](const protocol::Instruction& turn) {
        if (!_planner.settled(turn.id))
            return false;
        beginTurn(turn);
        return true;
    });
}

void CentralEngine::hear(protocol::DeviceId device, std::vector<protocol::Completion> completions) {
    if (const auto fatal = std::ranges::find(completions, true, &protocol::Completion::fatal);
        fatal != completions.end()) {
        lose(device, fatal->error, true);
        _dispatcher.link(device)->dismiss(fatal->error);
    }
    record(protocol::InstructionsEnded{std::move(completions)});
}

void CentralEngine::waitUntil(Lock& lock, const std::function<bool()>& ready, double limit) {
    if (!ready())
        _progressed.wait_for(lock, std::chrono::duration<double>(limit), ready);
}

void CentralEngine::await(TaskHandle& taskHandle) {
    hurry();
    taskHandle.await(TaskHandle::Stage::Ended);
}

/// The calling thread takes the turn itself.
std::shared_ptr<TaskHandle> CentralEngine::accessNow(protocol::BufferId buffer, protocol::Interval bytes,
                                                     protocol::HostAccess::Kind kind,
                                                     const std::function<void()>& turn) {
    auto order = keepTogether();
    Lock lock(_mutex);
    auto taskHandle = newHandle();
    record(protocol::HostAccess{taskHandle->task, buffer, bytes, kind}, true);
    lock.unlock();
    order.unlock();
    taskHandle->await(TaskHandle::Stage::Turn);
    if (!taskHandle->reached(TaskHandle::Stage::Ended)) {
        turn();
        lock.lock();
        ended(protocol::hostDevice, {{taskHandle->turn}});
    }
    return taskHandle;
}

} // namespace jcl::engine
