#pragma once

#include <jcl/Export.h>

#include <array>
#include <csignal>

namespace jcl::data {

/// While it lives, the signals that would end the process wait for `check`, so that destructors can clean up.
/// There is one at a time. A signal that the process ignores stays ignored.
class JCL_API SignalTrap {
public:
    /// Thrown for `main`, which then dies of the signal.
    struct Interrupted {
        int signal;
    };

    SignalTrap();
    SignalTrap(const SignalTrap&) = delete;
    SignalTrap& operator=(const SignalTrap&) = delete;
    ~SignalTrap();

    /// Throws Interrupted if a signal has come.
    void check() const;

    /// Ends the trap, then does as `check`, so that no signal is lost to a process that goes on.
    void release() const;

    /// Sends the signal that has come, and all later ones, to a child in this process group; with 0, to nobody.
    void forwardTo(int child) const;

private:
    static constexpr std::array signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

    void restore() const;

    std::array<struct sigaction, signals.size()> _previous = {};
};

} // namespace jcl::data
