#include <jcl/system/Cores.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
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

std::vector<int> shareOfCores(std::size_t index, std::size_t count) {
    std::vector<int> cores = allowedCores();
    if (cores.size() < count)
        return cores;
    return {cores.data() + (index * cores.size() / count), cores.data() + ((index + 1) * cores.size() / count)};
}

bool confineTo(const std::vector<int>& cores, int thread) {
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int core : cores)
        CPU_SET(core, &set);
    return sched_setaffinity(thread, sizeof set, &set) == 0;
}

std::vector<int> unnamedThreads() {
    const auto nameOf = [](const std::filesystem::path& thread) {
        std::string name;
        std::getline(std::ifstream(thread / "comm"), name);
        return name;
    };
    std::vector<int> threads;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
        if (nameOf(entry) == nameOf("/proc/thread-self"))
            threads.push_back(std::stoi(entry.path().filename()));
    }
    std::ranges::sort(threads);
    return threads;
}

void spreadOverCores(const std::vector<int>& threads) {
    const std::vector<int> cores = allowedCores();
    for (std::size_t i = 0; i < threads.size() && threads.size() == cores.size(); ++i)
        confineTo({cores[i]}, threads[i]);
}

std::chrono::microseconds spinTime() {
    static const std::size_t cores = allowedCores().size();
    return std::chrono::microseconds(cores == 1 ? 0 : std::min<std::size_t>(cores * 50, 400));
}

void useShortTimeSlice() {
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
