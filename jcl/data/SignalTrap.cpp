#include <jcl/data/SignalTrap.h>

#include <atomic>
#include <cerrno>

namespace jcl::data {
namespace {

std::atomic<int> caught = 0;
std::atomic<int> recipient = 0;

void onSignal(int signal, siginfo_t* origin, void* /*context*/) {
    const int savedErrno = errno;
    // The terminal sends its keys' signals to the whole group, and a second Ctrl-C often means "stop cleaning up".
    const bool childHasIt = origin->si_code == SI_KERNEL && signal != SIGHUP;
    const int child = recipient;
    if (child == 0)
        caught = signal;
    else if (!childHasIt)
        ::kill(child, signal);
    errno = savedErrno;
}

} // namespace

SignalTrap::SignalTrap() {
    struct sigaction action = {};
    action.sa_sigaction = onSignal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (std::size_t i = 0; i < signals.size(); ++i) {
        ::sigaction(signals[i], nullptr, &_previous[i]);
        if (_previous[i].sa_handler != SIG_IGN)
            ::sigaction(signals[i], &action, nullptr);
    }
}

SignalTrap::~SignalTrap() {
    restore();
    recipient = 0;
    caught = 0;
}

void SignalTrap::check() const {
    if (const int signal = caught; signal != 0)
        throw Interrupted{signal};
}

void SignalTrap::release() const {
    restore();
    check();
}

void SignalTrap::forwardTo(int child) const {
    recipient = child;
    if (const int signal = caught.exchange(0); signal != 0 && child != 0)
        ::kill(child, signal);
}

void SignalTrap::restore() const {
    for (std::size_t i = 0; i < signals.size(); ++i)
        ::sigaction(signals[i], &_previous[i], nullptr);
}

} // namespace jcl::data
