#include <jcl/offload/Process.h>

#include <jcl/Error.h>

#include <fmt/core.h>
#include <strings.h>

#include <cstdlib>
#include <mutex>

namespace jcl::offload {

int deviceCount() {
    static const int count = [] {
        const char* policy = std::getenv("OMP_TARGET_OFFLOAD");
        return policy != nullptr && strcasecmp(policy, "disabled") == 0 ? 0 : 1;
    }();
    return count;
}

bool isGrid(int device) {
    constexpr int initialDevice = -1; // OpenMP 5.2's other number for the host
    if (deviceCount() != 0 && (device < initialDevice || device > deviceCount()))
        throw ArgumentError(fmt::format("there is no device {}; the grid is 0, and the host 1", device));
    return deviceCount() != 0 && device == 0;
}

void withMappings(const std::string& where, const std::function<void(Mappings&)>& action) {
    static std::mutex mutex;
    static Mappings& mappings = *new Mappings(); // never destroyed, since exit handlers use it
    try {
        const std::lock_guard lock(mutex);
        return action(mappings);
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}: error: {}\n", where, error.what());
    }
    std::exit(1);
}

} // namespace jcl::offload
