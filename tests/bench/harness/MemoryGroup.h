#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace jcl::benchmarks {

/// A control group inside this process's own, which limits the memory of those that enter it, cached files included.
class MemoryGroup {
public:
    explicit MemoryGroup(std::uint64_t bytes) {
        std::ifstream groups("/proc/self/cgroup");
        for (std::string id, controllers, group; !exists() && std::getline(groups, id, ':') &&
                                                 std::getline(groups, controllers, ':') &&
                                                 std::getline(groups, group);) {
            if (!controllers.empty() && controllers != "memory") // versions 2 and 1
                continue;
            const std::filesystem::path folder =
                fmt::format("/sys/fs/cgroup/{}{}/jcl-{}", controllers, group, getpid());
            std::error_code refused;
            std::filesystem::create_directory(folder, refused);
            std::fstream limit(folder / (controllers.empty() ? "memory.max" : "memory.limit_in_bytes"));
            if (limit << bytes << std::flush)
                _folder = folder;
            else
                std::filesystem::remove(folder, refused);
        }
    }
    MemoryGroup(const MemoryGroup&) = delete;
    MemoryGroup& operator=(const MemoryGroup&) = delete;
    ~MemoryGroup() { rmdir(_folder.c_str()); }

    /// False if this process may make none.
    [[nodiscard]] bool exists() const { return !_folder.empty(); }

    /// For a shell, which it moves into the group.
    [[nodiscard]] std::string commandToEnter() const {
        return "echo $$ >'" + (_folder / "cgroup.procs").string() + "' || exit";
    }

private:
    std::filesystem::path _folder;
};

} // namespace jcl::benchmarks
