#include <jcl/engine/Absence.h>

#include <fmt/core.h>

namespace jcl::engine {

void warnOfAbsence(const std::string& reason) {
    fmt::print(stderr, "jcl: warning: {}; going on without it\n", reason);
}

void tellOf(const std::string& device, const std::string& change) {
    fmt::print(stderr, "jcl: {} {}\n", device, change);
}

} // namespace jcl::engine
