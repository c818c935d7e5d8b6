#include <jcl/system/Cores.h>

#include <algorithm>
#include <cstdint>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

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

void bePrompt() {
    struct { // the kernel's sched_attr, which glibc does not declare
        std::uint32_t size, policy;
        std::uint64_t flags;
        std::int32_t nice;
        std::uint32_t priority;
        std::uint64_t sliceNanoseconds, deadline, period;
    } attributes{};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 && attributes.policy == SCHED_OTHER) {
        attributes.sliceNanoseconds = 300'000;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

std::size_t copyThreads() {
    static const std::size_t threads = std::clamp<std::size_t>(allowedCores().size() / 2, 2, 8);
    return threads;
}

} // namespace jcl::system
