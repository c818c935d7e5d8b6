#pragma once

#include <jcl/Export.h>

#include <csignal>
#include <functional>

namespace jcl::data {

/// While it lives, signals that would end the process are delayed until `check` throws, so that destructors can clean
/// up. Several may exist, on any threads. A signal that the process ignores stays ignored.
class JCL_API SignalTrap {
public:
    /// Whoever catches this should raise the signal again, to end the process.
    struct Interrupted {
        int signal;
    };

    SignalTrap();
    SignalTrap(const SignalTrap&) = delete;
    SignalTrap& operator=(const SignalTrap&) = delete;
    ~SignalTrap();

    /// Throws Interrupted if a signal has come, and is not postponed.
    void check() const;

    /// Restores the previous handlers, if this is the only trap, and then calls `check`. The destructor alone would
    /// drop a pending signal.
    void release() const;

    /// Sends the signal that has come, and all later ones, to a child in this process group; with 0, to nobody.
    void forwardTo(int child) const;

    /// Whether a signal has come, postponed or not.
    [[nodiscard]] bool hasSignal() const;

    /// While `wanted`, a signal is only noted, unless it is a second one from the terminal's keys.
    void postpone(bool wanted) const;

    /// If `check` would throw, and no other trap has to clean up, calls `farewell` and ends the process by the signal.
    void endIfAlone(const std::function<void()>& farewell) const;
};

} // namespace jcl::data
