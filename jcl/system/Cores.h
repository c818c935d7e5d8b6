#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <thread>
#include <vector>

namespace jcl::system {

/// The cores that this thread may run on.
std::vector<int> allowedCores();

/// Those cut into `count` even parts, and of these the one with that index. All of them if they are too few.
std::vector<int> shareOfCores(std::size_t index, std::size_t count);

/// For that thread or this one, and those that it starts. Makes only system calls. Returns whether it could.
bool confineTo(const std::vector<int>& cores, int thread = 0);

/// The ids of this process's threads that still have the name of the calling one, in ascending order.
std::vector<int> unnamedThreads();

/// Gives each thread one of the allowed cores for itself, if they are as many.
void spreadOverCores(const std::vector<int>& threads);

/// The variables that limit PoCL's threads: before version 4, and since.
inline constexpr std::array poclThreadVariables{"POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"};

/// How long a thread that expects news should poll before it sleeps: the longer, the more cores there are. Not
/// at all if so many `pollers` would leave no core to those that bring the news.
std::chrono::microseconds spinTime(std::size_t pollers = 1);

/// The threads that it takes to copy memory at full speed.
std::size_t copyThreads();

/// Lets this thread, and those that it starts, run as soon as they wake, even where kernels keep every core busy. It
/// gets no larger share of the time. Linux before 6.12 ignores it.
void bePrompt();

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
