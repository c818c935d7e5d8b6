#include <jcl/data/SignalTrap.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>

namespace jcl::data {
namespace {

constexpr std::array trapped{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

std::mutex trapsMutex;
int traps = 0;
std::array<struct sigaction, trapped.size()> previousActions = {};
std::atomic<bool> isPostponed = false;
std::atomic<bool> isRepeated = false;
std::atomic<int> caught = 0;
std::atomic<int> recipient = 0;

void onSignal(int signal, siginfo_t* origin, void* /*context*/) {
    const int savedErrno = errno;
    // The terminal sends its keys' signals to the whole group, and a second Ctrl-C often means "stop cleaning up".
    const bool childHasIt = origin->si_code == SI_KERNEL && signal != SIGHUP;
    const int child = recipient;
    if (childHasIt && caught != 0)
        isRepeated = true;
    if (child == 0)
        caught = signal;
    else if (!childHasIt)
        ::kill(child, signal);
    errno = savedErrno;
}

void restoreActions() {
    for (std::size_t i = 0; i < trapped.size(); ++i)
        ::sigaction(trapped[i], &previousActions[i], nullptr);
}

int dueSignal() {
    return isPostponed && !isRepeated ? 0 : caught.load();
}

} // namespace

SignalTrap::SignalTrap() {
    const std::lock_guard lock(trapsMutex);
    if (traps++ > 0)
        return;
    struct sigaction action = {};
    action.sa_sigaction = onSignal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (std::size_t i = 0; i < trapped.size(); ++i) {
        ::sigaction(trapped[i], nullptr, &previousActions[i]);
        if (previousActions[i].sa_handler != SIG_IGN)
            ::sigaction(trapped[i], &action, nullptr);
    }
}

SignalTrap::~SignalTrap() {
    const std::lock_guard lock(trapsMutex);
    if (--traps > 0)
        return;
    restoreActions();
    recipient = caught = 0;
    isPostponed = isRepeated = false;
}

void SignalTrap::check() const {
    if (const int signal = dueSignal(); signal != 0)
        throw Interrupted{signal};
}

void SignalTrap::release() const {
    if (const std::lock_guard lock(trapsMutex); traps == 1)
        restoreActions();
    check();
}

void SignalTrap::forwardTo(int child) const {
    recipient = child;
    if (const int signal = caught.exchange(0); signal != 0 && child != 0)
        ::kill(child, signal);
}

bool SignalTrap::hasSignal() const {
    return caught != 0;
}

void SignalTrap::postpone(bool wanted) const {
    isPostponed = wanted;
}

void SignalTrap::endIfAlone(const std::function<void()>& farewell) const {
    const std::lock_guard lock(trapsMutex);
    if (const int signal = dueSignal(); signal != 0 && traps == 1) {
        farewell();
        std::signal(signal, SIG_DFL);
        std::raise(signal);
    }
}

} // namespace jcl::data
