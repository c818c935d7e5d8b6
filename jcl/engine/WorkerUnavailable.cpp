#include <jcl/engine/WorkerUnavailable.h>

#include <jcl/system/Remark.h>

namespace jcl::engine {

void warnOfUnavailable(const std::string& reason) {
    system::remark("warning: " + reason + "; going on without it");
}

} // namespace jcl::engine
