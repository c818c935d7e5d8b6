#pragma once

#include <jcl/system/Cores.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace jcl::system {

/// A wait on a condition variable that polls before it sleeps, and polls again after `wake`.
class SpinWait {
public:
    static constexpr std::chrono::duration<double> forever{1e9}; // more would overflow the clock

    /// Waits until `ready()`, and returns false if `limit` passes first. Whoever makes `ready` true must hold the
    /// mutex, and then notify. `ready` is also called without the mutex.
    template <class Ready>
    static bool await(std::mutex& mutex, std::condition_variable& changed, Ready ready,
                      std::chrono::duration<double> limit = forever) {
        if (limit.count() <= 0)
            return ready();
        const auto end = Clock::now() + std::min(limit, forever);
        while (!spinUntil(ready)) {
            const SpinWait spinWait(changed);
            std::unique_lock lock(mutex);
            if (!changed.wait_until(lock, end, [&] { return ready() || spinWait._woken; }))
                return false;
        }
        return true;
    }

    /// Makes one sleeping waiter, if any, poll. More would take cores from the threads that deliver completions.
    static void wake();

    SpinWait(const SpinWait&) = delete;
    SpinWait& operator=(const SpinWait&) = delete;

private:
    using Clock = std::chrono::steady_clock;

    explicit SpinWait(std::condition_variable& changed);
    ~SpinWait();

    std::condition_variable& _changed;
    mutable std::atomic<bool> _woken = false;
};

} // namespace jcl::system
