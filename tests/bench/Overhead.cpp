// The four measures of the job API through a worker on this machine, beside native OpenCL and JCL in process.

#include <jcl/cli/bench/GridRoute.h>
#include <jcl/cli/bench/Measures.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/Workers.h>

#include <fmt/core.h>

#include <thread>

namespace jcl::benchmarks {
namespace {

using cli::GridRoute;
using cli::Measures;

GridRoute firstDeviceOf(const Grid& grid) {
    return {grid, grid.devices().front()};
}

/// Every way to one device.
struct Routes {
    Routes(const launch::LocalCluster& cluster, DeviceType type)
        : grid(Grid::open(cluster.options())), worker(firstDeviceOf(grid)),
          encrypted(firstDeviceOf(Grid::open(cluster.options().set("encrypt", "all")))),
          inProcess(firstDeviceOf(Grid::local(Options().set("devices", filterFor(type))))), native(name()) {}

    [[nodiscard]] const std::string& name() const { return grid.devices().front().name(); }

    Grid grid;
    GridRoute worker;
    GridRoute encrypted;
    GridRoute inProcess;
    NativeDevice native;
};

/// One measure by each route, in microseconds.
struct Latencies {
    double worker;

    double inProcess;
    double native;
};

Latencies latencies(const Context& context, Routes& routes, const std::string& name, double (*measure)(cli::Route&)) {
    const std::vector<double> seconds =
        context.rounds(2).medians({{name + ", worker", [&] { return measure(routes.worker); }},

                                   {name + ", in process", [&] { return measure(routes.inProcess); }},
                                   {name + ", native", [&] { return measure(routes.native); }}});
    return {seconds[0] * 1e6, seconds[1] * 1e6, seconds[2] * 1e6};
}

void smallMessages(const Context& context, Routes& routes) {
    for (const auto& [name, measure] : {std::pair("wait", &Measures::wait), std::pair("stream", &Measures::stream),
                                        std::pair("exchange", &Measures::exchange)}) {
        const Latencies all = latencies(context, routes, name, measure);
        context.table().add({std::string(name) + ": worker, against native", "µs", all.worker, all.native});
        context.table().add({std::string(name) + ": in process, against native", "µs", all.inProcess, all.native});
    }
}

void bulk(const Context& context, Routes& routes, DeviceType type) {
    Measures measures(context.quick ? 4 << 20 : Measures::standardBulkBytes);
    std::vector<cli::Contender> contenders;
    std::vector<std::optional<Target>> targets;
    const auto enter = [&](const std::string& name, const Measures::RoundTrip& trip,
                           std::optional<Target> target = {}) {
        contenders.push_back({"bulk: " + name, [&measures, trip] { return measures.bulk(trip); }});
        targets.push_back(type == DeviceType::Gpu ? target : std::nullopt);
    };
    enter("native", [&](auto words) { routes.native.addOne(words); });
    enter("worker", [&](auto words) { routes.worker.addOneBorrowed(words); });
    enter(
        "worker, over encrypted sockets", [&](auto words) { routes.encrypted.addOneBorrowed(words); },
        Target::atLeast(3));
    enter("worker, owned buffer", [&](auto words) { routes.worker.addOneOwned(words); });
    enter("in process", [&](auto words) { routes.inProcess.addOneBorrowed(words); });
    enter("in process, owned buffer", [&](auto words) { routes.inProcess.addOneOwned(words); });

    const std::vector<double> seconds = context.rounds(8).medians(contenders);
    for (std::size_t i = 1; i < seconds.size(); ++i)
        context.table().add({contenders[i].name + ", against native", "GB/s", measures.gigabytesPerSecond(seconds[i]),
                             measures.gigabytesPerSecond(seconds[0]), targets[i]});
}

void overhead(const Context& context, DeviceType type) {
    if (type == DeviceType::Gpu && !NativeDevice::hasGpu())
        return context.table().notMeasured("wait, stream, exchange and bulk", "there is no GPU");
    launch::LocalCluster cluster;
    cluster.add(workerFor(type));
    Routes routes(cluster, type);
    context.table().note(routes.name());
    if (!context.quick) // until the worker has warmed up its next executor
        std::this_thread::sleep_for(std::chrono::seconds(1));
    smallMessages(context, routes);
    bulk(context, routes, type);
}

} // namespace

std::vector<Benchmark> overheadBenchmarks() {
    return {{"overhead-gpu", "wait, stream, exchange and bulk, to a GPU through a worker on this machine",
             [](const Context& context) { overhead(context, DeviceType::Gpu); }},
            {"overhead-cpu", "wait, stream, exchange and bulk, to the CPU through a worker on this machine",
             [](const Context& context) { overhead(context, DeviceType::Cpu); }}};
}

} // namespace jcl::benchmarks
