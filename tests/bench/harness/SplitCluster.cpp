#include <tests/bench/harness/SplitCluster.h>

#include <jcl/system/Cores.h>
#include <tests/bench/harness/Workers.h>

#include <fmt/core.h>

#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace jcl::benchmarks {
namespace {

bool keepTo(std::span<const int> cores) {
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int core : cores)
        CPU_SET(core, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0;
}

} // namespace

SplitCluster::SplitCluster(bool hasGpu, CpuCores share) : _allowed(system::allowedCores()) {
    const std::span<const int> cores(_allowed);
    const std::size_t half = (cores.size() + 1) / 2;
    const auto others = cores.first(share == CpuCores::Half ? half : std::min<std::size_t>(half, 4));
    const auto own = cores.last(std::max<std::size_t>(cores.size() - others.size(), 1));

    launch::WorkerSetup first = hasGpu ? workerFor(DeviceType::Gpu) : pinnedWorker(others);
    first.cores.assign(others.begin(), others.end());
    _cluster.add(first);
    _cluster.add(pinnedWorker(own));
    if (!keepTo(others))
        throw std::system_error(errno, std::generic_category(), "cannot pin the client");
    _description = fmt::format("the CPU's worker on {} cores; the client and {} on {}", own.size(),
                               hasGpu ? "the GPU's worker" : "a CPU worker in place of a GPU", others.size());
}

SplitCluster::~SplitCluster() {
    keepTo(_allowed);
}

Grid SplitCluster::openGpu() const {
    return Grid::open(
        _cluster.options().set("workers", _cluster.workers().front().address()).set("devices", "count=1"));
}

} // namespace jcl::benchmarks
