#include <tests/bench/harness/SplitCluster.h>

#include <jcl/system/Cores.h>
#include <tests/bench/harness/Workers.h>

#include <fmt/core.h>

#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

namespace jcl::benchmarks {
namespace {

/// That includes the CPU driver's, which it started with the process. A thread may have ended meanwhile.
void keepAllThreadsTo(std::span<const int> cores) {
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task"))
        system::confineTo({cores.begin(), cores.end()}, std::stoi(thread.path().filename()));
}

} // namespace

SplitCluster::SplitCluster(bool hasGpu, CpuCores share) : _allowed(system::allowedCores()) {
    const std::span<const int> cores(_allowed);
    const std::size_t half = (cores.size() + 1) / 2;
    const auto others = cores.first(share == CpuCores::AllButFour ? std::min<std::size_t>(half, 4) : half);
    const auto own = cores.last(std::max<std::size_t>(cores.size() - others.size(), 1));

    launch::WorkerSetup first = hasGpu ? workerFor(DeviceType::Gpu) : pinnedWorker(others);
    first.cores.assign(others.begin(), others.end());
    _cluster.add(first);
    const bool inProcess = share == CpuCores::HalfInProcess;
    if (inProcess)
        keepAllThreadsTo(own);
    else
        _cluster.add(pinnedWorker(own));
    _options = _cluster.options();
    if (inProcess)
        _options.set("workers", _cluster.workers().front().address() + ",local")
            .set("cores", std::to_string(own.size()));
    if (!system::confineTo({others.begin(), others.end()}))
        throw std::system_error(errno, std::generic_category(), "cannot pin the client");
    _description =
        fmt::format("the CPU{} on {} cores; the client and {} on {}", inProcess ? " in process" : "'s worker",
                    own.size(), hasGpu ? "the GPU's worker" : "a CPU worker in place of a GPU", others.size());
}

SplitCluster::~SplitCluster() {
    keepAllThreadsTo(_allowed);
}

std::vector<Device> SplitCluster::devicesOf(const Grid& grid) const {
    const std::string& first = _cluster.workers().front().address();
    const auto isCpu = [&](const Device& device) {
        return device.worker() != first && device.type() == DeviceType::Cpu;
    };
    return {*std::ranges::find(grid.devices(), first, &Device::worker), *std::ranges::find_if(grid.devices(), isCpu)};
}

Grid SplitCluster::openGpu() const {
    return Grid::open(
        _cluster.options().set("workers", _cluster.workers().front().address()).set("devices", "count=1"));
}

} // namespace jcl::benchmarks
