#include <jcl/engine/Absence.h>

#include <jcl/system/Remark.h>

namespace jcl::engine {

void warnOfAbsence(const std::string& reason) {
    system::remark("warning: " + reason + "; going on without it");
}

} // namespace jcl::engine
