#include <jcl/system/Cores.h>

#include <algorithm>
#include <sched.h>

namespace jcl::system {

std::vector<int> allowedCores() {
    cpu_set_t set;
    CPU_ZERO(&set);
    sched_getaffinity(0, sizeof set, &set);
    std::vector<int> cores;
    for (int core = 0; core < CPU_SETSIZE; ++core) {
        if (CPU_ISSET(core, &set))
            cores.push_back(core);
    }
    return cores;
}

std::chrono::microseconds spinTime() {
    static const std::size_t cores = allowedCores().size();
    return std::chrono::microseconds(cores < 2 ? 0 : std::min<std::size_t>(cores * 50, 400));
}

std::size_t copyThreads() {
    static const std::size_t threads = std::clamp<std::size_t>(allowedCores().size() / 2, 2, 8);
    return threads;
}

} // namespace jcl::system
