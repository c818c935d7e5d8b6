#pragma once

#include <chrono>

namespace jcl::system {

/// All processes of a machine read the same.
inline double steadySeconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace jcl::system
