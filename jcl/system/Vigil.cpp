#include <jcl/system/Vigil.h>

namespace jcl::system {
namespace {

std::mutex watchMutex;
const Vigil* onWatch = nullptr;

} // namespace

Vigil::Vigil(std::condition_variable& changed) : _changed(changed) {
    const std::lock_guard lock(watchMutex);
    onWatch = this;
}

Vigil::~Vigil() {
    const std::lock_guard lock(watchMutex);
    if (onWatch == this)
        onWatch = nullptr;
}

/// A call that is missed costs only time.
void Vigil::rouse() {
    const std::lock_guard lock(watchMutex);
    if (onWatch != nullptr) {
        onWatch->_roused = true;
        onWatch->_changed.notify_all();
    }
}

} // namespace jcl::system
