#include <jcl/system/SpinWait.h>

namespace jcl::system {
namespace {

std::mutex watchMutex;
const SpinWait* onWatch = nullptr;

} // namespace

SpinWait::SpinWait(std::condition_variable& changed) : _changed(changed) {
    const std::lock_guard lock(watchMutex);
    onWatch = this;
}

SpinWait::~SpinWait() {
    const std::lock_guard lock(watchMutex);
    if (onWatch == this)
        onWatch = nullptr;
}

/// A call that is missed costs only time.
void SpinWait::wake() {
    const std::lock_guard lock(watchMutex);
    if (onWatch != nullptr) {
        onWatch->_roused = true;
        onWatch->_changed.notify_all();
    }
}

} // namespace jcl::system
