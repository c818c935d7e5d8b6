#pragma once

#include <chrono>
#include <thread>

namespace jcl::test {

/// Whether the condition comes to hold within the limit.
template <class Condition> bool eventually(Condition holds, std::chrono::seconds limit = std::chrono::seconds(30)) {
    constexpr std::chrono::milliseconds pause(10);
    for (auto left = limit / pause; left > 0; --left) {
        if (holds())
            return true;
        std::this_thread::sleep_for(pause);
    }
    return false;
}

} // namespace jcl::test
