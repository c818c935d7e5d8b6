#pragma once

#include <jcl/Export.h>

#include <array>
#include <csignal>

namespace jcl::data {

/// While it lives, signals that would end the process are delayed until `check` throws, so that destructors can clean
/// up. Only one may exist at a time. A signal that the process ignores stays ignored.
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

    /// Throws Interrupted if a signal has come.
    void check() const;

    /// Restores the previous handlers and then calls `check`. The destructor alone would drop a pending signal.
    void release() const;

    /// Sends the signal that has come, and all later ones, to a child in this process group; with 0, to nobody.
    void forwardTo(int child) const;

private:
    static constexpr std::array signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

    void restore() const;

    std::array<struct sigaction, signals.size()> _previous = {};
};

} // namespace jcl::data
