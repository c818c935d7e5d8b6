#pragma once

#include <jcl/launch/WorkerProcess.h>

#include <filesystem>
#include <fstream>

namespace jcl::test {

/// Their process ids.
inline std::vector<int> executorsOf(const launch::WorkerProcess& worker) {
    const std::string mine = "PPid:\t" + std::to_string(worker.pid());
    std::vector<int> children;
    for (const auto& process : std::filesystem::directory_iterator("/proc")) {
        const int id = std::atoi(process.path().filename().c_str());
        std::ifstream status(process.path() / "status");
        for (std::string line; id > 0 && std::getline(status, line);) {
            if (line == mine)
                children.push_back(id);
        }
    }
    return children;
}

} // namespace jcl::test
