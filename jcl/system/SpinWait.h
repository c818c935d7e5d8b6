#pragma once

#include <jcl/system/Cores.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace jcl::system {

/// A thread's wait for a device. It polls first, and again whenever news is said to be near.
class SpinWait {
public:
    static constexpr std::chrono::duration<double> forever{1e9}; // more would overflow the clock

    /// Whoever makes `ready` true does so under the mutex, and then notifies. It is also called without the mutex.
    /// Returns whether it came true in time.
    template <class Ready>
    static bool await(std::mutex& mutex, std::condition_variable& changed, Ready ready,
                      std::chrono::duration<double> limit = forever) {
        if (limit.count() <= 0)
            return ready();
        const auto end = Clock::now() + std::min(limit, forever);
        while (!spinUntil(ready)) {
            const SpinWait spinWait(changed);
            std::unique_lock lock(mutex);
            if (!changed.wait_until(lock, end, [&] { return ready() || spinWait.roused(); }))
                return false;
        }
        return true;
    }

    /// Has one of the waiting threads poll, if there is one. More would take the cores of those that bring the news.
    static void wake();

    SpinWait(const SpinWait&) = delete;
    SpinWait& operator=(const SpinWait&) = delete;

private:
    using Clock = std::chrono::steady_clock;

    explicit SpinWait(std::condition_variable& changed);
    ~SpinWait();
    [[nodiscard]] bool roused() const { return _roused; }

    std::condition_variable& _changed;
    mutable std::atomic<bool> _roused = false;
};

} // namespace jcl::system
