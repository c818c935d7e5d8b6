#include <tests/bench/harness/MemoryWatch.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <string>

namespace jcl::benchmarks {
namespace {

/// A number in /proc/PID/status, or 0 where there is none.
std::size_t statusOf(int pid, const std::string& field) {
    std::ifstream status("/proc/" + std::to_string(pid) + "/status");
    for (std::string line; std::getline(status, line);)
        if (line.starts_with(field))
            return std::stoull(line.substr(field.size()));
    return 0;
}

} // namespace

std::size_t MemoryWatch::resident(int pid) {
    if (const std::size_t kibibytes = statusOf(pid, "VmRSS:"))
        return kibibytes << 10;
    throw std::runtime_error("cannot read the memory of process " + std::to_string(pid));
}

MemoryWatch::MemoryWatch(const std::vector<int>& pids) {
    for (const int pid : pids) {
        std::ofstream("/proc/" + std::to_string(pid) + "/clear_refs") << 5; // Forgets the peak so far.
        _uses[pid] = {.atStart = statusOf(pid, "VmRSS:") << 10, .peak = 0};
    }
    // Linux keeps the exact peak as VmHWM. Sandboxes such as gVisor do not, and there the samples stand in for it.
    _sampler = std::jthread([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            sample();
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
        }
    });
}

MemoryWatch::Use MemoryWatch::use(int pid) {
    sample();
    const std::scoped_lock lock(_mutex);
    return _uses.at(pid);
}

void MemoryWatch::sample() {
    const std::scoped_lock lock(_mutex);
    for (auto& [pid, use] : _uses)
        use.peak = std::max({use.peak, statusOf(pid, "VmHWM:") << 10, statusOf(pid, "VmRSS:") << 10});
}

} // namespace jcl::benchmarks
