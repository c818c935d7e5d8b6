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

    /// The bytes that a process holds now. Throws if it has ended.
    static std::size_t resident(int pid);

    explicit MemoryWatch(const std::vector<int>& pids);

    /// So far.
    Use use(int pid);

private:
    void sample();

    std::mutex _mutex;
    std::map<int, Use> _uses;
    std::jthread _sampler;
};

inline double mebibytes(std::size_t bytes) {
    return static_cast<double>(bytes) / (1 << 20);
}

} // namespace jcl::benchmarks
