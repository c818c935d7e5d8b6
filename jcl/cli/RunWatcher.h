#pragma once

#include <jcl/cli/Progress.h>
#include <jcl/data/SignalTrap.h>

#include <condition_variable>

namespace jcl::cli {

/// While it lives, the progress is drawn, and a signal that would end the process first says how far the run has come.
/// The process still ends at once, whatever its threads wait for, unless another `SignalTrap` has files to remove or
/// the signal is postponed.
class RunWatcher {
public:
    explicit RunWatcher(Progress& progress)
        : _progress(progress), _watching([this](const std::stop_token& stop) {
              std::mutex mutex;
              std::unique_lock lock(mutex);
              std::condition_variable_any timer;
              while (!timer.wait_for(lock, stop, Progress::interval, [&] { return stop.stop_requested(); })) {
                  endIfDue();
                  _progress.draw();
              }
          }) {}
    RunWatcher(const RunWatcher&) = delete;
    RunWatcher& operator=(const RunWatcher&) = delete;
    ~RunWatcher() { endIfDue(); }

    [[nodiscard]] const data::SignalTrap& trap() const { return _trap; }

private:
    void endIfDue() {
        _trap.endIfAlone([this] { _progress.sayInterrupted(); });
    }

    Progress& _progress;
    data::SignalTrap _trap;
    std::jthread _watching;
};

} // namespace jcl::cli
