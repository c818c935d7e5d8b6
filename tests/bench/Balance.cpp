// Balance efficiency: the throughput of unequal devices together, over the sum of each one's alone.

#include <jcl/system/Cores.h>
#include <tests/bench/harness/GridRunner.h>
#include <tests/bench/harness/UnequalCluster.h>

#include <fmt/core.h>

#include <atomic>
#include <deque>
#include <future>

namespace jcl::benchmarks {
namespace {

/// The devices alone take most of the time. This is what one run on each of them should add up to.
constexpr double aloneSeconds = 2.4;
constexpr double roundsSeconds = 15;
constexpr std::size_t mostOptions = std::size_t{32} << 20;

/// Two grids on the same workers, so that the runs that give the baseline teach nothing to the one under test.
struct Rig {
    Rig(const Context& context, const std::string& sample)
        : reference(context, cluster.open(), sample), tested(context, cluster.open(), sample) {}

    UnequalCluster cluster;
    GridRunner reference;
    GridRunner tested;
};

/// Makes the function that times one run of the work, for a grid and a placement.
using Sampler = std::function<std::function<double()>(const GridRunner&, const Placement&)>;

double secondsAlone(const Rig& rig, const Sampler& sampler) {
    double total = 0;
    for (const Device& device : rig.reference.grid().devices())
        total += sampler(rig.reference, {.devices = {device}})();
    return total;
}

/// Each contender has data of its own.
Sampler fromHost(WorkloadMaker make, std::size_t items) {
    return [make, items](const GridRunner& runner, const Placement& placement) {
        return [workload = std::shared_ptr(make(items)), &runner, placement] {
            return runner.fromHost(*workload, placement);
        };
    };
}

/// What the hardware gives when no core is idle: each device repeats the whole work by itself until the slowest has
/// done it once. The result is the time for the work at the sum of their rates.
std::function<double()> allAtOnce(const Rig& rig, const Sampler& sampler) {
    std::vector<std::function<double()>> runs;
    for (const Device& device : rig.reference.grid().devices())
        runs.push_back(sampler(rig.reference, {.devices = {device}}));
    return [runs] {
        std::atomic<std::size_t> pending = runs.size();
        std::vector<std::future<double>> rates;
        rates.reserve(runs.size());
        for (const std::function<double()>& run : runs) {
            rates.push_back(std::async(std::launch::async, [&] {
                std::vector<double> seconds{run()};
                for (--pending; pending > 0;)
                    seconds.push_back(run());
                seconds.resize(std::max<std::size_t>(seconds.size() - 1, 1)); // the last ended with cores idle
                return 1 / cli::median(seconds);
            }));
        }
        double sum = 0;
        for (std::future<double>& rate : rates)
            sum += rate.get();
        return 1 / sum;
    };
}

/// Runs each device alone, equal shares, and then the default policy: repeated, and in the ways that `more` adds.
void compare(const Context& context, const Rig& rig, std::size_t items, const Sampler& sampler,
             const std::vector<cli::Contender>& more = {}) {
    const Table table = context.table();
    table.note(
        fmt::format("{}; {} items; the baseline is the sum of each device alone", rig.cluster.description(), items));

    const std::vector<Device>& devices = rig.reference.grid().devices();
    std::vector<cli::Contender> contenders;
    contenders.reserve(devices.size() + 3 + more.size());
    for (std::size_t i = 0; i < devices.size(); ++i)
        contenders.push_back({fmt::format("device #{} alone, {} compute units", i, devices[i].computeUnits()),
                              sampler(rig.reference, {.devices = {devices[i]}})});
    contenders.push_back({"each alone, all at the same time", allAtOnce(rig, sampler)});
    contenders.push_back({"together, even shares", sampler(rig.reference, {.policy = even()})});
    const std::function<double()> together = sampler(rig.tested, {});
    together();
    contenders.push_back({"together, repeated", [&] { return cli::median({together(), together(), together()}); }});
    contenders.insert(contenders.end(), more.begin(), more.end());

    // Calibration has warmed up the devices.
    const std::vector<double> seconds = context.rounds(roundsSeconds, 0).medians(contenders);
    double sum = 0;
    for (std::size_t i = 0; i < seconds.size(); ++i) {
        Row row{contenders[i].name, "M items/s", 1e-6 * static_cast<double>(items) / seconds[i]};
        if (i < devices.size())
            sum += row.figure;
        else
            row.baseline = sum;
        if (i > devices.size() + 1)
            row.target = Target::ratioAtLeast(0.92);
        table.add(row);
        if (row.target)
            table.add({"  the same, against all at the same time", row.unit, row.figure,
                       1e-6 * static_cast<double>(items) / seconds[devices.size()]});
    }
}

void mandelbrot(const Context& context) {
    const Rig rig(context, "mandelbrot");
    const std::size_t size =
        context.size({.least = 1 << 14, .most = 1 << 26, .seconds = aloneSeconds},
                     [&](std::size_t items) { return secondsAlone(rig, fromHost(makeMandelbrot, items)); });
    const auto workload = makeMandelbrot(size);
    const auto firstRun = [&] { return GridRunner(context, rig.cluster.open(), "mandelbrot").fromHost(*workload); };
    compare(context, rig, workload->launch().items(), fromHost(makeMandelbrot, size),
            {{"together, first run on a fresh grid", firstRun}});
}

std::size_t optionCount(const Context& context, const Rig& rig) {
    return context.size({.least = 1 << 17, .most = mostOptions, .seconds = aloneSeconds},
                        [&](std::size_t items) { return secondsAlone(rig, fromHost(makeBlackScholes, items)); });
}

void blackScholesFromHost(const Context& context) {
    const Rig rig(context, "blackscholes");
    const std::size_t items = wholeGroups(optionCount(context, rig), 1024);
    compare(context, rig, items, fromHost(makeBlackScholes, items));
}

void blackScholesResident(const Context& context) {
    const Rig rig(context, "blackscholes");
    const std::size_t items = wholeGroups(optionCount(context, rig), 1024);

    // Each contender has data of its own, which stays where that contender put it.
    std::deque<std::pair<std::unique_ptr<Workload>, BoundJob>> residents;
    compare(context, rig, items, [&](const GridRunner& runner, const Placement& placement) {
        auto& [workload, bound] = residents.emplace_back(makeBlackScholes(items), BoundJob{});
        bound = runner.bind(*workload, placement);
        runner.resident(bound);
        return [&runner, &job = bound] { return runner.resident(job); };
    });
    for (const auto& [workload, bound] : residents) {
        bound.sync();
        workload->check();
    }
}

Benchmark onTwoCores(const std::string& name, const std::string& summary, void (*run)(const Context&)) {
    return {name, summary, [run](const Context& context) {
                if (system::allowedCores().size() < 2)
                    context.table().notMeasured("balance efficiency", "it needs two cores");
                else
                    run(context);
            }};
}

} // namespace

std::vector<Benchmark> balanceBenchmarks() {
    return {onTwoCores("balance-mandelbrot", "uneven work on unequal workers, with the picture read back", mandelbrot),
            onTwoCores("balance-blackscholes-resident", "even work on unequal workers, on data that they hold",
                       blackScholesResident),
            onTwoCores("balance-blackscholes-host", "even work on unequal workers, from host memory and back",
                       blackScholesFromHost)};
}

} // namespace jcl::benchmarks
