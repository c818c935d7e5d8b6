// Many steps on several workers, against hand-written MPI and OpenCL on the same cores, and against one worker.

#include <jcl/launch/LocalCluster.h>
#include <jcl/system/Cores.h>
#include <tests/bench/baselines/MpiSimulation.h>
#include <tests/bench/harness/GridSimulation.h>
#include <tests/bench/harness/Race.h>
#include <tests/bench/harness/Workers.h>
#include <tests/bench/workloads/Stencil.h>

#include <fmt/ranges.h>

#include <algorithm>

namespace jcl::benchmarks {
namespace {

/// Pinned workers of one size, and their grid.
struct EqualGrid {
    explicit EqualGrid(std::vector<launch::WorkerSetup> setups) : places(std::move(setups)) {
        for (const launch::WorkerSetup& place : places)
            cluster.add(place);
        grid = Grid::open(cluster.options());
    }

    [[nodiscard]] MpiSimulation rival(const std::string& form, std::size_t size) const {
        return {form, size, places, grid.devices().front().name()};
    }

    /// Says how the work has been shared.
    void describe(const Table& table, const std::string& problem) const {
        double total = 0;
        const Report report = grid.report();
        for (const DeviceReport& part : report.devices())
            total += static_cast<double>(part.items());
        std::vector<double> percents;
        for (const DeviceReport& part : report.devices())
            percents.push_back(100 * static_cast<double>(part.items()) / total);
        table.note(fmt::format("{} on {} workers of {} cores, which ran {:.1f}%", problem, places.size(),
                               places.front().cores.size(), fmt::join(percents, ", ")));
    }

    std::vector<launch::WorkerSetup> places;
    launch::LocalCluster cluster;
    Grid grid;
};

std::vector<launch::WorkerSetup> oneCoreWorkers() {
    return equalWorkers(std::min<std::size_t>(8, system::allowedCores().size()), 1);
}

std::size_t bodyCount(const Context& context) {
    return context.quick ? 2048 : 16384;
}

void stencilAgainstMpi(const Context& context) {
    const Table table = context.table();
    if (const auto obstacle = MpiSimulation::obstacle())
        return table.notMeasured("a step, against MPI", *obstacle);
    const std::size_t size = context.quick ? 256 : 4096;
    const EqualGrid workers(equalWorkers(4));
    GridSimulation jcl(workers.grid, Stencil(size, size).launch());
    MpiSimulation overlapped = workers.rival("stencil-overlapped", size);
    MpiSimulation blocking = workers.rival("stencil-blocking", size);

    const std::vector<double> seconds =
        race(context, {{"JCL", jcl}, {"MPI, overlapped", overlapped}, {"MPI, blocking", blocking}}, 0.4, 15);
    workers.describe(table, fmt::format("{0} x {0} cells", size));
    table.add({"a step, against the faster form in MPI", "ms", seconds[0] * 1e3, std::min(seconds[1], seconds[2]) * 1e3,
               Target::ratioAtMost(1.1)});
    table.add({"MPI: overlapped, against blocking", "ms", seconds[1] * 1e3, seconds[2] * 1e3});
}

void nBodyAgainstMpi(const Context& context) {
    const Table table = context.table();
    if (const auto obstacle = MpiSimulation::obstacle())
        return table.notMeasured("a step, against MPI", *obstacle);
    const EqualGrid workers(oneCoreWorkers());
    GridSimulation jcl(workers.grid, makeNBody(bodyCount(context))->launch());
    MpiSimulation mpi = workers.rival("nbody", bodyCount(context));

    const std::vector<double> seconds = race(context, {{"JCL", jcl}, {"MPI", mpi}}, 0.6, 15);
    workers.describe(table, fmt::format("{} bodies", bodyCount(context)));
    table.add({"a step, against MPI", "ms", seconds[0] * 1e3, seconds[1] * 1e3, Target::ratioAtMost(1.1)});
}

void nBodyEfficiency(const Context& context) {
    const EqualGrid workers(oneCoreWorkers());
    const auto bodies = makeNBody(bodyCount(context));
    GridSimulation all(workers.grid, bodies->launch());
    GridSimulation one(Grid::connect({workers.cluster.workers().front().address()}, workers.cluster.options()),
                       bodies->launch());

    const std::vector<double> seconds = race(context, {{"all workers", all}, {"one worker", one}}, 2.5, 16);
    const Table table = context.table();
    workers.describe(table, fmt::format("{} bodies", bodyCount(context)));
    table.add({"efficiency: speed for each worker, against one alone", "steps/s",
               1 / seconds[0] / static_cast<double>(workers.places.size()), 1 / seconds[1], Target::ratioAtLeast(0.9)});
}

} // namespace

std::vector<Benchmark> mpiBenchmarks() {
    return {{"mpi-stencil", "a stencil on 4 workers, against MPI and OpenCL", stencilAgainstMpi},
            {"mpi-nbody-time", "N-body on up to 8 one-core workers, against MPI and OpenCL", nBodyAgainstMpi},
            {"mpi-nbody-efficiency", "N-body on up to 8 one-core workers, against one", nBodyEfficiency}};
}

} // namespace jcl::benchmarks
