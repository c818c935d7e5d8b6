#include <jcl/executor/EarlyWaker.h>

#include <jcl/system/Clock.h>
#include <jcl/system/Cores.h>

namespace jcl::executor {

EarlyWaker::EarlyWaker(std::function<void()> announce) : _announce(std::move(announce)), _thread([this] { run(); }) {}

EarlyWaker::~EarlyWaker() {
    const std::lock_guard lock(_mutex);
    _stopping = true;
    _changed.notify_one();
}

void EarlyWaker::expect(double seconds) {
    constexpr double wakingSeconds = 600e-6; // to wake all the threads, including this one
    constexpr double relativeError = 0.05;
    if (seconds < 150e-6 || seconds > 0.05)
        return cancel();
    const double due = system::steadySeconds() + seconds;
    const double margin = wakingSeconds + (relativeError * seconds);
    const std::lock_guard lock(_mutex);
    _from = due - margin;
    _until = due + margin;
    _changed.notify_one();
}

void EarlyWaker::run() {
    constexpr std::chrono::microseconds beat(80); // a core that has been idle for longer sinks into a deeper sleep
    std::unique_lock lock(_mutex);
    while (!_stopping) {
        if (const double now = system::steadySeconds(); now >= _until) {
            _changed.wait(lock);
        } else if (now < _from) {
            _changed.wait_for(lock, std::chrono::duration<double>(_from - now));
        } else {
            lock.unlock();
            _announce();
            system::spinUntil([this] { return _until == 0; }, beat);
            lock.lock();
        }
    }
}

} // namespace jcl::executor
