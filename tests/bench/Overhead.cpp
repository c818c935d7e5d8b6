// The four measures through a worker on loopback, beside native OpenCL, a bare ZeroMQ hop and JCL in process.

#include <jcl/cli/bench/GridRoute.h>
#include <jcl/cli/bench/Measures.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/bench/baselines/BareHop.h>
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
          inProcess(firstDeviceOf(Grid::local(Options().set("devices", filterFor(type))))), native(name()),
          hop(name()) {}

    [[nodiscard]] const std::string& name() const { return grid.devices().front().name(); }

    Grid grid;
    GridRoute worker;
    GridRoute encrypted;
    GridRoute inProcess;
    NativeDevice native;
    BareHop hop;
};

/// One measure by each route, in microseconds.
struct Latencies {
    double worker;
    double hop;
    double inProcess;
    double native;
};

Latencies latencies(const Context& context, Routes& routes, const std::string& name, double (*measure)(cli::Route&)) {
    const std::vector<double> seconds =
        context.rounds(2).medians({{name + ", worker", [&] { return measure(routes.worker); }},
                                   {name + ", bare hop", [&] { return measure(routes.hop); }},
                                   {name + ", in process", [&] { return measure(routes.inProcess); }},
                                   {name + ", native", [&] { return measure(routes.native); }}});
    return {seconds[0] * 1e6, seconds[1] * 1e6, seconds[2] * 1e6, seconds[3] * 1e6};
}

void smallMessages(const Context& context, Routes& routes) {
    const Table table = context.table();
    const Latencies wait = latencies(context, routes, "wait", Measures::wait);
    table.add({"wait: worker, against the bare hop", "µs", wait.worker, wait.hop, Target::ratioAtMost(1.25)});
    table.add({"wait: in process, against native", "µs", wait.inProcess, wait.native});

    const Latencies stream = latencies(context, routes, "stream", Measures::stream);
    table.add({"stream: worker, against native", "µs", stream.worker, stream.native, Target::ratioAtMost(1.5)});
    table.add({"stream: worker, against the bare hop", "µs", stream.worker, stream.hop});
    table.add({"stream: in process, against native", "µs", stream.inProcess, stream.native});

    const Latencies exchange = latencies(context, routes, "exchange", Measures::exchange);
    table.add({"exchange: worker, against its wait", "µs", exchange.worker, wait.worker, Target::ratioAtMost(1.5)});
    table.add({"exchange: worker, against the bare hop", "µs", exchange.worker, exchange.hop});
    table.add({"exchange: in process, against native", "µs", exchange.inProcess, exchange.native});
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
    enter("worker", [&](auto words) { routes.worker.addOneBorrowed(words); }, Target::atLeast(8));
    enter("worker, encrypted", [&](auto words) { routes.encrypted.addOneBorrowed(words); }, Target::atLeast(3));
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
    return {{"overhead-gpu", "wait, stream, exchange and bulk, to a GPU through a worker on loopback",
             [](const Context& context) { overhead(context, DeviceType::Gpu); }},
            {"overhead-cpu", "wait, stream, exchange and bulk, to the CPU through a worker on loopback",
             [](const Context& context) { overhead(context, DeviceType::Cpu); }}};
}

} // namespace jcl::benchmarks
