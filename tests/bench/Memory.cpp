// The memory that a saxpy needs in each process, beyond its buffers' own bytes and what the process held when idle.

#include <jcl/launch/LocalCluster.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/harness/GridRunner.h>
#include <tests/bench/harness/MemoryWatch.h>
#include <tests/bench/harness/Workers.h>
#include <tests/support/Executors.h>

#include <fmt/core.h>

#include <unistd.h>

#include <algorithm>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

constexpr std::size_t bytesPerItem = 2 * sizeof(float);

void addRow(const Context& context, const std::string& name, MemoryWatch::Use use, std::size_t ownBytes) {
    context.table().note(fmt::format("{}: peak {:.0f} MiB, idle {:.0f} MiB, buffers {:.0f} MiB", name,
                                     mebibytes(use.peak), mebibytes(use.atStart), mebibytes(ownBytes)));
    context.table().add({.name = name,
                         .unit = "MiB",
                         .figure = mebibytes(use.peak) - mebibytes(use.atStart) - mebibytes(ownBytes),
                         .target = Target::atMost(512)});
}

/// Of a worker's executors, the one that ran the job. The others are idle spares, and smaller.
MemoryWatch::Use largest(MemoryWatch& watch, const std::vector<int>& executors) {
    if (executors.empty())
        throw std::runtime_error("a worker has no executor process");
    return watch.use(*std::ranges::max_element(executors, {}, [&](int pid) { return watch.use(pid).peak; }));
}

/// Runs the job in equal shares, so that every device has a large one. The cluster is empty for a grid in process.
void measure(const Context& context, const Grid& grid, const launch::LocalCluster& cluster, std::size_t bytes) {
    const GridRunner runner(context, grid, "saxpy");
    const Placement placement{.policy = even()};
    runner.fromHost(*makeSaxpy(std::size_t{1} << 18), placement);
    const Report before = grid.report();

    std::map<std::string, std::vector<int>> executors;
    std::vector<int> pids = {getpid()};
    for (const launch::WorkerProcess& worker : cluster.workers()) {
        const std::vector<int>& children = executors[worker.address()] = test::executorsOf(worker);
        pids.insert(pids.end(), children.begin(), children.end());
    }
    MemoryWatch watch(pids);
    const auto workload = makeSaxpy(bytes / bytesPerItem);
    runner.fromHost(*workload, placement);

    addRow(context, executors.empty() ? "the process, with its executors" : "the client", watch.use(getpid()), bytes);
    const Report after = grid.report();
    for (std::size_t i = 0; i < grid.devices().size() && !executors.empty(); ++i) {
        const Device& device = grid.devices()[i];
        const bool isCpu = device.type() == DeviceType::Cpu;
        const std::size_t items = after.devices()[i].items() - before.devices()[i].items();
        addRow(context, fmt::format("the executor of device #{}, a {}", i, isCpu ? "CPU" : "GPU"),
               largest(watch, executors.at(device.worker())), isCpu ? items * bytesPerItem : 0);
    }
}

void memory(const Context& context, bool throughWorkers, std::size_t fullMebibytes) {
    const std::size_t bytes = (context.quick ? fullMebibytes / 100 : fullMebibytes) << 20;
    const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (installed < 3 * bytes)
        return context.table().notMeasured("peak memory", fmt::format("it needs {} MiB of memory", 3 * bytes >> 20));

    launch::LocalCluster cluster;
    if (throughWorkers) {
        cluster.add(workerFor(NativeDevice::hasGpu() ? DeviceType::Gpu : DeviceType::Cpu));
        cluster.add(workerFor(DeviceType::Cpu));
    }
    measure(context, throughWorkers ? Grid::open(cluster.options()) : Grid::local(), cluster, bytes);
}

} // namespace

std::vector<Benchmark> memoryBenchmarks() {
    std::vector<Benchmark> benchmarks;
    for (const bool throughWorkers : {true, false})
        for (const std::size_t size : {400, 4096})
            benchmarks.push_back({fmt::format("memory-{}-{}", throughWorkers ? "workers" : "local", size),
                                  fmt::format("peak memory beyond the buffers, for a saxpy of {} MiB {}", size,
                                              throughWorkers ? "through two workers" : "in process"),
                                  [=](const Context& context) { memory(context, throughWorkers, size); }});
    return benchmarks;
}

} // namespace jcl::benchmarks
