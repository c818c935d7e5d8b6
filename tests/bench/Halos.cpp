// What a long run of a stencil on four workers moves, and what it holds.

#include <jcl/launch/LocalCluster.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/GridSimulation.h>
#include <tests/bench/harness/MemoryWatch.h>
#include <tests/bench/harness/StepTraffic.h>
#include <tests/bench/harness/Workers.h>
#include <tests/bench/workloads/Stencil.h>

#include <fmt/core.h>

#include <unistd.h>

#include <algorithm>

namespace jcl::benchmarks {
namespace {

constexpr std::size_t haloWorkers = 4;

void haloTraffic(const Context& context) {
    const std::size_t size = context.quick ? 512 : 4096;
    const std::size_t steps = context.quick ? 20 : 1000;
    launch::LocalCluster cluster;
    for (const launch::WorkerSetup& setup : equalWorkers(haloWorkers))
        cluster.add(setup);
    Stencil stencil(size, size);
    GridSimulation simulation(Grid::open(cluster.options().set("shared-memory", "off")), stencil.launch());

    simulation.step();
    std::vector<Future> later(steps - 1);
    StepTraffic traffic;
    const double seconds = cli::secondsOf([&] {
        std::ranges::generate(later, [&] { return simulation.step(); });
        for (const Future& future : later)
            traffic.add(future.get(), stencil.rowBytes());
    });
    stencil.checkAfter(steps, simulation.state());

    const Table table = context.table();
    const auto rows = [&](std::uint64_t bytes) {
        return static_cast<double>(bytes) / static_cast<double>(stencil.rowBytes());
    };
    table.note(fmt::format("{0} x {0} cells, {1} steps in {2:.1f} s; all but the first count", size, steps, seconds));
    table.add({.name = "workers in a step, on average",
               .unit = "workers",
               .figure = static_cast<double>(traffic.parts) / static_cast<double>(traffic.steps)});
    if (traffic.halos > 0)
        table.add({"received, not repartitioning, against the halos", "rows", rows(traffic.received),
                   rows(traffic.halos), Target::ratioAtMost(1)});
    else
        table.notMeasured("received, not repartitioning, against the halos", "no step was split");
    table.add(
        {"from and to the client, not repartitioning", "rows", rows(traffic.clientSteady), {}, Target::atMost(0)});
    table.add({"from and to the client, in all", "rows", rows(traffic.client)});
    table.add({"repartitioning", "MiB", mebibytes(traffic.repartitioned)});
    table.add({"steps that repartitioned", "steps", static_cast<double>(traffic.repartitions)});
}

void haloMemory(const Context& context) {
    constexpr std::size_t size = 256;
    const std::size_t steps = context.quick ? 200 : 100'000;
    launch::LocalCluster cluster;
    std::vector<int> pids = {getpid()};
    for (const launch::WorkerSetup& setup : equalWorkers(haloWorkers))
        pids.push_back(firstExecutor(cluster.add(setup)));
    Stencil stencil(size, size);
    GridSimulation simulation(Grid::open(cluster.options()), stencil.launch(), {.policy = even()});

    double seconds = 0;
    const auto memoryAfter = [&](std::size_t more) {
        seconds += simulation.advance(more);
        std::vector<std::size_t> bytes(pids.size());
        std::ranges::transform(pids, bytes.begin(), MemoryWatch::resident);
        return bytes;
    };
    const std::vector<std::size_t> early = memoryAfter(steps / 10);
    const std::vector<std::size_t> late = memoryAfter(steps - steps / 10);
    stencil.checkAfter(steps, simulation.state());

    const Table table = context.table();
    table.note(fmt::format("{0} x {0} cells in equal shares, {1} steps in {2:.1f} s", size, steps, seconds));
    for (std::size_t i = 0; i < pids.size(); ++i)
        table.add({(i == 0 ? "the client" : fmt::format("executor #{}", i - 1)) + " at the end, against after a tenth",
                   "MiB", mebibytes(late[i]), mebibytes(early[i]), Target::ratioAtMost(1.05)});
}

} // namespace

std::vector<Benchmark> haloBenchmarks() {
    return {{"halos-traffic", "the bytes that 1,000 steps of a stencil move among 4 workers", haloTraffic},
            {"halos-memory", "resident memory over 100,000 steps of a stencil on 4 workers", haloMemory}};
}

} // namespace jcl::benchmarks
