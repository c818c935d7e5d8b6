// What recovery costs with no fault and with one, and how soon a fault is noticed.

#include <jcl/launch/LocalCluster.h>
#include <tests/bench/harness/GridLloyd.h>
#include <tests/bench/harness/GridSimulation.h>
#include <tests/bench/harness/Workers.h>
#include <tests/bench/workloads/Stencil.h>

#include <fmt/core.h>

#include <csignal>
#include <thread>

namespace jcl::benchmarks {
namespace {

constexpr std::size_t recoveringWorkers = 4;

/// Iterations on one grid.
struct Iterations {
    std::function<double(std::size_t count)> run; ///< Returns the seconds for all.
    std::function<void()> check;
};
using IterationsOn = std::function<Iterations(const Grid&)>;

void recoveryCost(const Context& context, double seconds, const IterationsOn& iterationsOn) {
    launch::LocalCluster cluster;
    for (const launch::WorkerSetup& setup : equalWorkers(context.quick ? 2 : recoveringWorkers))
        cluster.add(setup);
    const Grid grid = Grid::open(cluster.options());
    const Iterations guarded = iterationsOn(grid);
    const Iterations bare = iterationsOn(Grid::open(cluster.options().set("recovery", "off")));
    const auto countFor = [&](double wanted) {
        constexpr std::size_t trial = 20;
        if (context.quick)
            return std::size_t{4};
        bare.run(trial);
        guarded.run(trial);
        return static_cast<std::size_t>(wanted / cli::secondsOf([&] { bare.run(trial); }) * trial) +
               1; // with its checks
    };
    const std::size_t half = countFor(seconds / 2);

    const Table table = context.table();
    double with = 0;
    double without = 0;
    for (int round = 0; round < (context.quick ? 1 : 4); ++round) { // sums, since a median might miss the checkpoints
        with += guarded.run(half / 2);
        without += bare.run(half / 2);
    }
    bare.check();
    const Report before = grid.report();
    table.note(fmt::format("{} iterations, {} checkpoints that fetched data", 2 * half, before.checkpoints()));
    table.add({"no fault, against recovery turned off", "s", with, without, Target::ratioAtMost(1.05)});

    std::vector<std::string> survivors;
    for (auto worker = cluster.workers().begin() + 1; worker != cluster.workers().end(); ++worker)
        survivors.push_back(worker->address());
    const Iterations ideal = iterationsOn(Grid::connect(survivors, cluster.options().set("recovery", "off")));
    ideal.run(half / 4);
    const double first = guarded.run(half);
    kill(cluster.workers().front().pid(), SIGKILL);
    double second = 0;
    double onSurvivors = 0;
    for (int round = 0; round < 2; ++round) {
        second += guarded.run(half / 2);
        onSurvivors += ideal.run(half / 2);
    }
    guarded.check();
    ideal.check();
    table.add({"one worker killed half-way, against the ideal", "s", first + second, (without / 2) + onSurvivors,
               Target::ratioAtMost(1.25)});
    table.add({"  the first half", "s", first, without / 2});
    table.add({"  the second, against a grid of the survivors", "s", second, onSurvivors});
    table.add({"  jobs begun again", "jobs", static_cast<double>(grid.report().redoneJobs())});
}

void stencilRecovery(const Context& context) {
    const std::size_t size = context.quick ? 512 : 4096;
    Stencil stencil(size, size);
    recoveryCost(context, 12, [&](const Grid& grid) {
        const auto simulation = std::make_shared<GridSimulation>(grid, stencil.launch());
        const auto done = std::make_shared<std::size_t>();
        const auto run = [=](std::size_t count) {
            *done += count;
            return simulation->advance(count);
        };
        return Iterations{run, [&stencil, simulation, done] { stencil.checkAfter(*done, simulation->state()); }};
    });
}

void kMeansRecovery(const Context& context) {
    const Blobs points(pointsFor(context, false));
    recoveryCost(context, 16, [&](const Grid& grid) {
        const auto lloyd = std::make_shared<GridLloyd>(context, grid, points, Residence::Devices);
        return Iterations{[=](std::size_t count) { return lloyd->iterate(count) * static_cast<double>(count); },
                          [] {}}; // each iteration is checked
    });
}

void noticing(const Context& context) {
    using namespace std::chrono_literals;
    const Kernel endless =
        Program::fromSource("kernel void k(global volatile int* x) { while (*x == 0) {} }").kernel("k");
    const auto add = [&](const std::string& name, double most, const auto& fault, const auto& noticed) {
        launch::LocalCluster cluster;
        const launch::WorkerProcess& worker = cluster.add(workerFor(DeviceType::Cpu));
        const int executor = firstExecutor(worker);
        const Grid grid = Grid::open(cluster.options().set("patience", "0"));
        const Future future = grid.submit(Job(endless).range(1).args(Buffer<int>(1)));
        std::this_thread::sleep_for(700ms);
        const double seconds = cli::secondsOf([&] {
            for (fault(worker.pid(), executor, future); !noticed(grid, executor, future);)
                std::this_thread::sleep_for(1ms);
        });
        future.cancel();
        context.table().add({name, "s", seconds, {}, Target::atMost(most)});
    };
    const auto lost = [](const Grid& grid, int, const Future&) { return !grid.report().devices()[0].lost().empty(); };
    const auto stopped = [](const Grid&, int executor, const Future& future) {
        return future.wait(0s) && kill(executor, 0) != 0;
    };
    add("a killed worker is noticed", 1, [](int daemon, int, const Future&) { kill(daemon, SIGKILL); }, lost);
    if (context.quick)
        return;
    const auto freeze = [](int daemon, int executor, const Future&) {
        kill(daemon, SIGSTOP);
        kill(executor, SIGSTOP);
    };
    add("a silent one is noticed", 5, freeze, lost);
    add("a cancelled endless kernel has stopped", 2, [](int, int, const Future& future) { future.cancel(); }, stopped);
}

} // namespace

std::vector<Benchmark> recoveryBenchmarks() {
    return {{"recovery-stencil", "a stencil on 4 workers, with checkpoints and with a loss", stencilRecovery},
            {"recovery-kmeans", "the same for k-means", kMeansRecovery},
            {"recovery-notice", "the time until a loss is known, or a cancel has worked", noticing}};
}

} // namespace jcl::benchmarks
