#include <jcl/system/KillSwitch.h>

#include <csignal>
#include <fcntl.h>
#include <thread>
#include <unistd.h>

namespace jcl::system {

KillSwitch::KillSwitch() {
    if (pipe2(_ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
        _ends = {-1, -1};
}

KillSwitch::~KillSwitch() {
    for (const int end : _ends)
        close(end);
}

bool KillSwitch::agree(int end) {
    return fcntl(end, F_SETOWN, getpid()) == 0 && fcntl(end, F_SETSIG, SIGKILL) == 0 &&
           fcntl(end, F_SETFL, O_ASYNC | O_NONBLOCK) == 0;
}

void KillSwitch::pull() const {
    // The write marks every thread as killed. One that is running learns of it by an interrupt, within microseconds.
    if (write(_ends[1], "", 1) == 1)
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

} // namespace jcl::system
