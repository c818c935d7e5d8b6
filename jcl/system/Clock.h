#pragma once

#include <chrono>

namespace jcl::system {

/// Seconds on the steady clock, which all processes of a machine share.
inline double steadySeconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace jcl::system
