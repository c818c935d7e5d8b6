#include <jcl/engine/Absence.h>

#include <fmt/core.h>

namespace jcl::engine {

void warnOfAbsence(const std::string& reason) {
    fmt::print(stderr, "jcl: warning: {}; going on without it\n", reason);
}

} // namespace jcl::engine
