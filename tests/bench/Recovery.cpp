// What recovery costs with no fault and with one, and how soon a fault is noticed.

#include <jcl/launch/LocalCluster.h>
#include <tests/bench/harness/GridLloyd.h>
#include <tests/bench/harness/GridSimulation.h>
#include <tests/bench/harness/Subprocess.h>
#include <tests/bench/harness/Workers.h>
#include <tests/bench/workloads/Stencil.h>

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <numeric>
#include <random>
#include <ranges>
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

/// The iterations that take about so long.
std::size_t countFor(const Context& context, const Iterations& iterations, double seconds) {
    constexpr std::size_t trial = 20;
    if (context.quick)
        return 8;
    iterations.run(trial);
    return static_cast<std::size_t>(seconds / cli::secondsOf([&] { iterations.run(trial); }) * trial) + 1;
}

/// Returns the number of iterations.
std::size_t costWithoutFault(const Context& context, const Options& options, double seconds,
                             const IterationsOn& iterationsOn) {
    const Grid grid = Grid::open(options);
    const Iterations guarded = iterationsOn(grid);
    const Iterations bare = iterationsOn(Grid::open(Options(options).set("recovery", "off")));
    countFor(context, guarded, seconds); // to warm up alike
    const std::size_t count = countFor(context, bare, seconds);
    double with = 0;
    double without = 0;
    for (int round = 0; round < (context.quick ? 1 : 8); ++round) { // sums, since a median might miss the checkpoints
        with += guarded.run(count / 4);
        without += bare.run(count / 4);
    }
    guarded.check();
    bare.check();
    context.table().note(
        fmt::format("{} iterations, {} checkpoints that fetched data", 2 * count, grid.report().checkpoints()));
    context.table().add({"no fault, against recovery turned off", "s", with, without, Target::ratioAtMost(1.05)});
    return count;
}

/// Kills the cluster's last worker after that part of a run. The ideal runs without recovery, on all workers until then
/// and on the `survivors` afterwards. Returns the ratio to it.
double costOfLoss(const Context& context, const launch::LocalCluster& cluster,
                  const std::vector<std::string>& survivors, std::size_t count, double part,
                  const IterationsOn& iterationsOn) {
    Subprocess::limitLife(lifeSeconds);
    std::vector<std::string> all = survivors;
    all.push_back(cluster.workers().back().address());
    const auto secondsWithoutRecovery = [&](const std::vector<std::string>& workers) {
        const Iterations bare = iterationsOn(Grid::connect(workers, cluster.options().set("recovery", "off")));
        bare.run(count / 8);
        const double seconds = 2 * bare.run(count / 2);
        bare.check();
        return seconds;
    };
    const double onAll = secondsWithoutRecovery(all);
    const Grid grid = Grid::connect(all, cluster.options());
    const Iterations guarded = iterationsOn(grid);
    guarded.run(count / 8);
    std::jthread killer([&] {
        std::this_thread::sleep_for(std::chrono::duration<double>(part * onAll));
        kill(cluster.workers().back().pid(), SIGKILL);
    });
    const double seconds = guarded.run(count);
    killer.join();
    guarded.check();
    const double ideal = (part * onAll) + ((1 - part) * secondsWithoutRecovery(survivors));
    context.table().add(
        {fmt::format("  killed at {:.0f}%, {} jobs begun again", 100 * part, grid.report().redoneJobs()), "s", seconds,
         ideal});
    return seconds / ideal;
}

void recoveryCost(const Context& context, double seconds, const IterationsOn& iterationsOn) {
    const std::vector<launch::WorkerSetup> setups = equalWorkers(context.quick ? 2 : recoveringWorkers);
    launch::LocalCluster cluster;
    std::vector<std::string> survivors;
    for (const launch::WorkerSetup& setup : setups | std::views::drop(1))
        survivors.push_back(cluster.add(setup).address());
    cluster.add(setups.front());
    const std::size_t count = costWithoutFault(context, cluster.options(), seconds, iterationsOn);

    std::random_device random;
    std::vector<double> ratios;
    for (int run = 0; run < (context.quick ? 1 : 5); ++run) {
        if (run > 0)
            cluster.add(setups.front());
        const double part = std::uniform_real_distribution(0.05, 0.85)(random);
        ratios.push_back(costOfLoss(context, cluster, survivors, count, part, iterationsOn));
    }
    const double mean = std::reduce(ratios.begin(), ratios.end()) / static_cast<double>(ratios.size());
    context.table().add({"one worker killed, against the ideal: mean", "×", mean, {}, Target::atMost(1.25)});
    context.table().add({"  the worst", "×", std::ranges::max(ratios), {}, Target::atMost(1.25)});
}

void stencilRecovery(const Context& context) {
    const std::size_t size = context.quick ? 512 : 4096;
    Stencil stencil(size, size);
    recoveryCost(context, 10, [&](const Grid& grid) {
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
    recoveryCost(context, 10, [&](const Grid& grid) {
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
