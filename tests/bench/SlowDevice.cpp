// What it costs to add a far slower device, the Oclgrind simulator, to a grid.

#include <jcl/launch/LocalCluster.h>
#include <jcl/system/Cores.h>
#include <tests/bench/harness/GridRunner.h>
#include <tests/bench/harness/Workers.h>

#include <Poco/TemporaryFile.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace jcl::benchmarks {
namespace {

/// A worker whose only OpenCL driver is Oclgrind. `vendors` must outlive it.
launch::WorkerSetup oclgrindWorker(const std::string& library, Poco::TemporaryFile& vendors, int core) {
    vendors.createDirectory();
    std::ofstream(vendors.path() + "/oclgrind.icd") << std::filesystem::absolute(library).string() << '\n';
    return {.environment = {{"OCL_ICD_VENDORS", vendors.path() + "/"}, {"OCLGRIND_NUM_THREADS", "1"}}, .cores = {core}};
}

double itemsPerSecond(Workload& workload, double seconds) {
    return static_cast<double>(workload.launch().items()) / seconds;
}

void slowDevice(const Context& context) {
    const Table table = context.table();
    const std::vector<int> cores = system::allowedCores();
    if (cores.size() < 2)
        return table.notMeasured("with Oclgrind added", "it needs two cores");
    if (!std::filesystem::exists(context.oclgrind))
        return table.notMeasured("with Oclgrind added", context.oclgrind + " is missing; see --oclgrind");

    // The simulator has a core to itself, so that any loss comes from the balancer's choices.
    const std::size_t fastCores = std::min<std::size_t>(8, cores.size() - 1);
    Poco::TemporaryFile vendors;
    launch::LocalCluster cluster;
    const std::string fast = cluster.add(pinnedWorker(std::span(cores).first(fastCores))).address();
    const std::string slow = cluster.add(oclgrindWorker(context.oclgrind, vendors, cores.back())).address();
    const auto open = [&](const std::vector<std::string>& workers) {
        return GridRunner(context, Grid::connect(workers, Options().set("key-file", cluster.keyFile())), "mandelbrot");
    };

    const GridRunner without = open({fast});
    const GridRunner with = open({fast, slow});
    const auto workload =
        makeMandelbrot(context.size({.least = 1 << 10, .most = 1 << 26, .seconds = 0.4},
                                    [&](std::size_t items) { return without.fromHost(*makeMandelbrot(items)); }));
    table.note(fmt::format("Mandelbrot, {} items; the baseline is one worker of {} cores", workload->launch().items(),
                           fastCores));

    const std::vector<double> repeated =
        context.rounds(7).medians({{"with Oclgrind", [&] { return with.fromHost(*workload); }},
                                   {"without", [&] { return without.fromHost(*workload); }}});
    table.add({"with Oclgrind added, repeated", "ms", repeated[0] * 1e3, repeated[1] * 1e3, Target::ratioAtMost(1.05)});

    const auto small = makeMandelbrot(context.quick ? 16 * 16 : 32 * 32);
    const double slowRate = itemsPerSecond(*small, open({slow}).fromHost(*small));
    table.add({"the worker, against Oclgrind alone", "k items/s", itemsPerSecond(*workload, repeated[1]) * 1e-3,
               slowRate * 1e-3});

    const std::vector<double> first = context.rounds(8, 0).medians(
        {{"with Oclgrind, first run", [&] { return open({fast, slow}).fromHost(*workload); }},
         {"without, first run", [&] { return open({fast}).fromHost(*workload); }}});
    table.add({"with Oclgrind added, first run on a fresh grid", "ms", first[0] * 1e3, first[1] * 1e3,
               Target::ratioAtMost(1.05)});
}

} // namespace

std::vector<Benchmark> slowDeviceBenchmarks() {
    return {{"balance-slow-device", "the cost of adding Oclgrind to a grid", slowDevice}};
}

} // namespace jcl::benchmarks
