#pragma once

#include <jcl/plan/Outcome.h>
#include <jcl/system/Cores.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace jcl::engine {

/// Where the application waits for a task. It outlives the engine.
class Receipt {
public:
    enum class Stage : std::uint8_t { Running, Turn, Ended };

    protocol::TaskId task;
    double submittedAt = 0;
    protocol::InstructionId turn; ///< Valid from `Stage::Turn` on.
    plan::Outcome outcome;        ///< Valid from `Stage::Ended` on.
    double seconds = 0;           ///< Likewise.

    [[nodiscard]] bool reached(Stage stage) const { return _stage >= stage; }

    void reach(Stage stage) {
        {
            const std::lock_guard lock(_mutex);
            _stage = stage;
        }
        _changed.notify_all();
    }

    /// Returns whether the stage was reached in time.
    bool await(Stage stage, std::chrono::duration<double> limit = forever) {
        if (limit.count() > 0 && system::spinUntil([&] { return reached(stage); }))
            return true;
        std::unique_lock lock(_mutex);
        return _changed.wait_for(lock, std::min(limit, forever), [&] { return reached(stage); });
    }

private:
    static constexpr std::chrono::duration<double> forever{1e9}; // more would overflow the clock

    std::mutex _mutex;
    std::condition_variable _changed;
    std::atomic<Stage> _stage = Stage::Running;
};

} // namespace jcl::engine
