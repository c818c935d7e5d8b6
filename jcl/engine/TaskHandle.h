#pragma once

#include <jcl/protocol/Outcome.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <utility>

namespace jcl::engine {

/// The handle through which the application waits for a task. It may outlive the engine.
class TaskHandle {
public:
    enum class Stage : std::uint8_t { Running, Granted, Ended };

    protocol::TaskId task;
    double submittedAt = 0;
    protocol::InstructionId grant; ///< Of a host access, once granted. A task with spoiled data gets none.
    protocol::Outcome outcome;     ///< Valid from `Stage::Ended` on.
    double seconds = 0;            ///< Likewise.
    protocol::Recovery recovery;   ///< The grid's counts at submission; from the end on, their growth since.

    /// The work of a host access that the application does not wait for.
    struct Callback {
        std::function<void()> work;
        bool brief = false;
    };
    std::optional<Callback> callback;

    [[nodiscard]] bool reached(Stage stage) const { return _stage >= stage; }

    void reach(Stage stage) {
        std::unique_lock lock(_mutex);
        _stage = stage;
        const Watcher watcher = stage == Stage::Ended ? std::exchange(_watcher, nullptr) : nullptr;
        lock.unlock();
        _changed.notify_all();
        if (watcher)
            watcher(*this);
    }

    /// A watcher may be called under the engine's lock, so it must neither wait nor call the engine.
    using Watcher = std::function<void(const TaskHandle&)>;
    /// Adds a watcher that is called when the task ends, or at once if it has ended.
    void whenEnded(Watcher watcher) {
        std::unique_lock lock(_mutex);
        if (!reached(Stage::Ended)) {
            _watcher =
                !_watcher ? std::move(watcher) : [first = std::move(_watcher), watcher](const TaskHandle& ended) {
                    first(ended);
                    watcher(ended);
                };
            return;
        }
        lock.unlock();
        watcher(*this);
    }

    /// Returns whether the stage was reached in time.
    bool sleepUntil(Stage stage, double seconds) {
        std::unique_lock lock(_mutex);
        return _changed.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return reached(stage); });
    }

private:
    std::mutex _mutex;
    std::condition_variable _changed;
    Watcher _watcher;
    std::atomic<Stage> _stage = Stage::Running;
};

} // namespace jcl::engine
