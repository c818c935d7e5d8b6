// How long jobs wait for a device.

#include <jcl/jcl.h>
#include <jcl/system/Cores.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/UnequalCluster.h>
#include <tests/bench/harness/Workers.h>
#include <tests/bench/workloads/Spin.h>
#include <tests/plan/Arrivals.h>

#include <fmt/core.h>

#include <numeric>
#include <thread>

namespace jcl::benchmarks {
namespace {

void simulated(const Context& context) {
    using Kind = protocol::Balancing::Kind;
    const std::size_t jobs = context.quick ? 100 : 20'000;
    context.table().note(fmt::format("{} jobs at 90% load; their mean turnaround in simulated time", jobs));
    const auto meanUnder = [&](Kind policy) { return 1e3 * plan::simulatedTurnaround(policy, jobs, 1); };
    const double placed = meanUnder(Kind::Adaptive);
    context.table().add(
        {"shortest-queue, against adaptive", "ms", meanUnder(Kind::ShortestQueue), placed, Target::ratioAtLeast(2)});
    context.table().add({"round-robin, against adaptive", "ms", meanUnder(Kind::RoundRobin), placed});
}

/// A job of `spin`, with data of its own.
class SpinJob {
public:
    SpinJob(const Grid& grid, double turns, const Policy& policy, const std::vector<Device>& devices)
        : _turns(static_cast<std::uint32_t>(turns) + 1),
          _future(grid.submit(
              Job(kernel()).range(spin::items).group(1).args(inOut(_data), _turns).balance(policy).on(devices))) {}

    /// Waits for it, and checks its result.
    [[nodiscard]] double seconds() const {
        const double taken = _future.get().seconds();
        spin::check(_data.read(), _turns);
        return taken;
    }

private:
    static const Kernel& kernel() {
        static const Kernel one = Program::fromSource(spin::source).kernel("spin");
        return one;
    }

    Buffer<std::uint32_t> _data = Buffer<std::uint32_t>(2 * spin::items);
    std::uint32_t _turns;
    Future _future;
};

void turnaround(const Context& context) {
    if (system::allowedCores().size() < 2)
        return context.table().notMeasured("turnaround", "it needs two cores");
    const UnequalCluster cluster;
    const Grid grid = cluster.open();
    const double trialTurns = context.quick ? 1e3 : 1e6;
    std::vector<double> rates(grid.devices().size());
    for (int round = 0; round < 3; ++round) { // all at once, as they will run; the first rounds warm up
        std::vector<SpinJob> jobs;
        jobs.reserve(rates.size());
        for (const Device& device : grid.devices())
            jobs.emplace_back(grid, round == 0 ? trialTurns : rates[jobs.size()] * (context.quick ? 0.01 : 0.5), even(),
                              std::vector{device});
        for (std::size_t i = 0; i < rates.size(); ++i)
            rates[i] = (round == 0 ? trialTurns : rates[i] * (context.quick ? 0.01 : 0.5)) / jobs[i].seconds();
    }
    const double unit = std::ranges::min(rates);
    const double speed = std::reduce(rates.begin(), rates.end()) / unit;
    const auto arrivals = plan::arrivalsFor(speed, context.quick ? 4 : static_cast<std::size_t>(60 * speed), 1);
    const auto meanUnder = [&](const Policy& policy) {
        std::vector<SpinJob> jobs;
        jobs.reserve(arrivals.size());
        const auto start = std::chrono::steady_clock::now();
        for (const auto& [at, seconds] : arrivals) {
            std::this_thread::sleep_until(start + std::chrono::duration<double>(at));
            jobs.emplace_back(grid, seconds * unit, policy, grid.devices());
        }
        double sum = 0;
        for (const SpinJob& job : jobs)
            sum += job.seconds();
        return sum / static_cast<double>(jobs.size());
    };
    context.table().note(
        fmt::format("{}; the same {} jobs at 90% load; their mean turnaround", cluster.description(), arrivals.size()));
    const double placed = meanUnder(adaptive());
    context.table().add({"shortest-queue, against adaptive", "ms", 1e3 * meanUnder(shortestQueue()), 1e3 * placed,
                         Target::ratioAtLeast(1)});
}

void fairTurns(const Context& context) {
    launch::LocalCluster cluster;
    cluster.add(workerFor(NativeDevice::hasGpu() ? DeviceType::Gpu : DeviceType::Cpu));
    const Grid hog = Grid::open(cluster.options());
    const Grid other = Grid::open(cluster.options());
    const auto shortJob = [&] { return SpinJob(other, 1000, adaptive(), other.devices()).seconds(); };
    const double alone = context.rounds(1).medians({{"alone", shortJob}}).front();

    const Kernel kernel = Program::fromSource(R"(
        kernel void count(global uint* x, uint turns) {
            uint value = 1;
            for (uint i = 0; i < turns; ++i) value = value * value + 2;
            x[get_global_id(0)] = value | 1;
        })")
                              .kernel("count");
    const Buffer<std::uint32_t> data(hog.devices().front().computeUnits() << 18);
    const auto longJob = [&](double turns) {
        return hog.submit(
            Job(kernel).range(data.size()).group(64).args(overwrite(data, slice()), static_cast<std::uint32_t>(turns)));
    };
    double turns = 16;
    for (int i = 0; i < 4 && !context.quick; ++i)
        turns *= std::min(1 / longJob(turns).get().seconds(), 32.0);
    const Future running = longJob(3 * turns);
    std::vector<double> seconds;
    do {
        seconds.push_back(shortJob());
    } while (!running.wait(std::chrono::milliseconds(20)));
    if (!std::ranges::all_of(data.read(), [](std::uint32_t word) { return word % 2 == 1; }))
        throw std::runtime_error("the long job left some items out");
    context.table().note(fmt::format("the long job takes {:.2f} s in {} chunks", running.get().seconds(),
                                     running.get().devices().front().chunks()));
    context.table().add({"a short job beside it, against alone", "ms", 1e3 * cli::median(seconds), 1e3 * alone});
    context.table().add({"the slowest, against the long job", "ms", 1e3 * std::ranges::max(seconds),
                         1e3 * running.get().seconds(), Target::ratioAtMost(0.1)});
}

} // namespace

std::vector<Benchmark> placementBenchmarks() {
    return {{"placement-simulated", "random jobs on simulated devices of speeds 1, 2, 4 and 8", simulated},
            {"placement-real", "the same on unequal workers", turnaround},
            {"placement-turns", "a short job on a device where another client runs a long split one", fairTurns}};
}

} // namespace jcl::benchmarks
