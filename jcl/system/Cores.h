#pragma once

#include <chrono>
#include <cstddef>
#include <thread>
#include <vector>

namespace jcl::system {

/// The cores that this thread may run on.
std::vector<int> allowedCores();

/// How long a thread that expects news should poll before it sleeps: none, unless there are cores to spare.
std::chrono::microseconds spinTime();

/// The threads that it takes to copy memory at full speed.
std::size_t copyThreads();

/// Polls `ready` for at most `spinTime()`. Returns whether it came true.
template <class Predicate> bool spinUntil(Predicate ready) {
    const auto end = std::chrono::steady_clock::now() + spinTime();
    while (!ready()) {
        if (std::chrono::steady_clock::now() >= end)
            return false;
        std::this_thread::yield();
    }
    return true;
}

} // namespace jcl::system
