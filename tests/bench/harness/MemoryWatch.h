#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace jcl::benchmarks {

/// Follows the resident memory of some processes, from the moment it is made.
class MemoryWatch {
public:
    /// In bytes.
    struct Use {
        std::size_t atStart;
        std::size_t peak;
    };

    explicit MemoryWatch(const std::vector<int>& pids);

    /// So far.
    Use use(int pid);

private:
    void sample();

    std::mutex _mutex;
    std::map<int, Use> _uses;
    std::jthread _sampler;
};

} // namespace jcl::benchmarks
