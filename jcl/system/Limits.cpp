#include <jcl/system/Limits.h>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace jcl::system {
namespace {

std::uint64_t leftBy(int resource, std::uint64_t usedPages) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    return limit.rlim_cur - std::min<std::uint64_t>(limit.rlim_cur, usedPages * getpagesize());
}

} // namespace

std::uint64_t limitOfGroups(const std::filesystem::path& root) {
    std::uint64_t least = UINT64_MAX;
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string id, controllers, group;
         std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
        if (!controllers.empty() && controllers != "memory") // versions 2 and 1
            continue;
        const char* const name = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
        std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
        for (const std::filesystem::path& step : std::filesystem::path(group)) {
            folder /= step.relative_path();
            if (std::uint64_t bytes = 0; std::ifstream(folder / name) >> bytes)
                least = std::min(least, bytes);
        }
    }
    return least;
}

std::uint64_t allowedMemory() {
    std::uint64_t mapped = 0;
    std::uint64_t other = 0;
    std::uint64_t data = 0;
    std::ifstream("/proc/self/statm") >> mapped >> other >> other >> other >> other >> data;
    return std::min({leftBy(RLIMIT_AS, mapped), leftBy(RLIMIT_DATA, data), limitOfGroups("/")});
}

void allowAllDescriptors() {
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

} // namespace jcl::system
