#include <jcl/system/SpinWait.h>

namespace jcl::system {
namespace {

std::mutex sleeperMutex;
const SpinWait* sleeper = nullptr;

} // namespace

SpinWait::SpinWait(std::condition_variable& changed) : _changed(changed) {
    const std::lock_guard lock(sleeperMutex);
    sleeper = this;
}

SpinWait::~SpinWait() {
    const std::lock_guard lock(sleeperMutex);
    if (sleeper == this)
        sleeper = nullptr;
}

/// The waiter's mutex is not held, so the wake-up may be missed. That costs only time.
void SpinWait::wake() {
    const std::lock_guard lock(sleeperMutex);
    if (sleeper != nullptr) {
        sleeper->_woken = true;
        sleeper->_changed.notify_all();
    }
}

} // namespace jcl::system
