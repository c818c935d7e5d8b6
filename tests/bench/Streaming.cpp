// Jobs over many times the memory that two workers may use.

#include <jcl/launch/LocalCluster.h>
#include <tests/bench/harness/GridRunner.h>
#include <tests/bench/harness/MemoryWatch.h>
#include <tests/bench/harness/Workers.h>
#include <tests/bench/workloads/Stencil.h>

#include <fmt/core.h>

#include <array>

namespace jcl::benchmarks {
namespace {

std::unique_ptr<Workload> makeTallStencil(std::size_t items) {
    constexpr std::size_t width = 4096;
    return std::make_unique<Stencil>(width, items / width);
}

/// `make` gives a workload of two floats an item.
void streaming(const Context& context, WorkloadMaker make) {
    constexpr std::array multiples{2.5, 5.0, 10.0, 20.0};
    constexpr std::size_t itemBytes = 2 * sizeof(float);
    const std::size_t cap = std::size_t{context.quick ? 1U : 32U} << 20;
    launch::LocalCluster cluster;
    std::vector<int> executors;
    for (launch::WorkerSetup setup : equalWorkers(2)) {
        setup.arguments.push_back(fmt::format("--memory={}M", cap >> 20));
        executors.push_back(firstExecutor(cluster.add(setup)));
    }
    const auto small = make(cap / itemBytes / 8);
    const GridRunner runner(context, Grid::open(cluster.options()), small->launch().sample);
    runner.fromHost(*small, {.policy = even()}); // The compiler's memory is no part of the job's.
    MemoryWatch watch(executors);

    std::vector<std::unique_ptr<Workload>> workloads;
    std::vector<cli::Contender> contenders;
    for (const double multiple : multiples) {
        const auto bytes = static_cast<std::size_t>(multiple * static_cast<double>(executors.size() * cap));
        Workload& workload = *workloads.emplace_back(make(bytes / itemBytes));
        contenders.push_back({fmt::format("{:g} times the cap", multiple), [&] { return runner.fromHost(workload); }});
    }
    const std::vector<double> seconds = context.rounds(14).medians(contenders);

    const Table table = context.table();
    table.note(fmt::format("two workers, each capped at {} MiB; from host memory and back", cap >> 20));
    const auto pace = [&](std::size_t i) {
        return 1e9 * seconds[i] / static_cast<double>(workloads[i]->launch().bytes());
    };
    table.add({contenders[0].name, "ns/byte", pace(0)});
    for (std::size_t i = 1; i < contenders.size(); ++i)
        table.add({fmt::format("{}, against {:g} times", contenders[i].name, multiples[0]), "ns/byte", pace(i), pace(0),
                   Target::ratioAtMost(1.2)});
    for (std::size_t i = 0; i < executors.size(); ++i) {
        const MemoryWatch::Use use = watch.use(executors[i]);
        table.add({fmt::format("executor #{}: peak over {:.0f} MiB idle, against the cap", i, mebibytes(use.atStart)),
                   "MiB", mebibytes(use.peak) - mebibytes(use.atStart), mebibytes(cap)});
    }
}

} // namespace

std::vector<Benchmark> streamingBenchmarks() {
    return {{"streaming-halo", "a stencil's step over up to 20 times the workers' memory",
             [](const Context& context) { streaming(context, makeTallStencil); }},
            {"streaming-in-place", "a saxpy over up to 20 times the workers' memory",
             [](const Context& context) { streaming(context, makeSaxpy); }}};
}

} // namespace jcl::benchmarks
