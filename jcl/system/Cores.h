#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <thread>
#include <vector>

namespace jcl::system {

/// The cores that this thread may run on.
std::vector<int> allowedCores();

/// Part `index` of the allowed cores, cut into `count` even parts. All allowed cores if there are fewer than `count`.
std::vector<int> shareOfCores(std::size_t index, std::size_t count);

/// Sets the affinity of `thread` (0: the caller), which new threads inherit. Safe after vfork. False if it fails.
bool confineTo(const std::vector<int>& cores, int thread = 0);

/// The ids of this process's threads that still have the name of the calling one, in ascending order.
std::vector<int> unnamedThreads();

/// Pins each thread to a core of its own. Does nothing unless there are as many threads as allowed cores.
void spreadOverCores(const std::vector<int>& threads);

/// The variables that limit PoCL's threads: before version 4, and since.
inline constexpr std::array poclThreadVariables{"POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"};

/// How long a thread for which a message is due should poll before it sleeps. The time grows with the number of cores,
/// and is 0 if there is only one.
std::chrono::microseconds spinTime();

/// The number of threads needed to copy memory at full speed.
std::size_t copyThreads();

/// Shortens the time slice of this thread and those that it starts, so that they run as soon as they wake, even if
/// kernels keep every core busy. Their share of the CPU does not grow. Linux before 6.12 ignores it.
void useShortTimeSlice();

/// Polls `ready` for at most `limit`. Returns whether it came true.
template <class Predicate> bool spinUntil(Predicate ready, std::chrono::microseconds limit = spinTime()) {
    const auto end = std::chrono::steady_clock::now() + limit;
    while (!ready()) {
        if (std::chrono::steady_clock::now() >= end)
            return false;
        std::this_thread::yield();
    }
    return true;
}

} // namespace jcl::system
