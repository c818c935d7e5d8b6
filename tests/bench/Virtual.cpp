// Plain OpenCL programs on the virtual device.

#include <jcl/system/Cores.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/baselines/PlainProgram.h>
#include <tests/bench/baselines/SpinProgram.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/OneVirtualDevice.h>
#include <tests/bench/harness/UnequalCluster.h>
#include <tests/bench/harness/Workers.h>
#include <tests/support/TempFolder.h>

#include <fmt/ranges.h>

#include <future>
#include <list>
#include <set>
#include <thread>

namespace jcl::benchmarks {
namespace {

double summedRate(std::list<SpinProgram>& programs, double turns, double seconds) {
    for (SpinProgram& program : programs)
        program.start(turns, seconds);
    double rate = 0;
    for (SpinProgram& program : programs)
        rate += program.rate();
    return rate;
}

void manyPrograms(const Context& context) {
    if (system::allowedCores().size() < (context.quick ? 2 : 15)) // a busy loop would get less beside more programs
        return context.table().notMeasured("throughput", "it needs 15 cores");
    const UnequalCluster cluster;
    const OneVirtualDevice device(cluster.workers().options());
    const double seconds = context.quick ? 0.05 : 1;
    const auto started = [&](const std::string& placement) {
        std::list<SpinProgram> programs;
        while (programs.size() < (context.quick ? 2U : 8U))
            programs.emplace_back(device.environment(placement));
        return programs;
    };
    std::list<SpinProgram> alone;
    for (const launch::WorkerProcess& worker : cluster.workers().workers())
        alone.emplace_back(device.environment("adaptive", worker.address()));
    const double turns = 0.1 * seconds * [&] { // which take 0.1 s on one core
        alone.front().start(1e5, seconds / 4);
        return alone.front().rate();
    }();

    std::vector<cli::Contender> contenders;
    for (SpinProgram& program : alone)
        contenders.push_back({fmt::format("device #{} alone", contenders.size()), [&] {
                                  program.start(turns, seconds / 2);
                                  return 1 / program.rate();
                              }});
    std::list<SpinProgram> placed = started("adaptive");
    contenders.push_back(
        {"one on each device, all at the same time", [&] { return 1 / summedRate(alone, turns, seconds); }});
    contenders.push_back({"all on the virtual device", [&] { return 1 / summedRate(placed, turns, 2 * seconds); }});
    std::vector<double> times = context.rounds(20).medians(contenders);
    placed.clear();
    if (!context.quick) {
        std::list<SpinProgram> queued = started("shortest-queue");
        contenders.push_back({"the same by shortest-queue", [&] { return 1 / summedRate(queued, turns, seconds); }});
        times.push_back(context.rounds(4).medians({contenders.back()}).front());
    }

    context.table().note(cluster.description() + "; 8 programs; the baseline is the sum of each device alone");
    double sum = 0;
    for (std::size_t i = 0; i < times.size(); ++i) {
        const double rate = 1e-6 / times[i];
        sum += i < alone.size() ? rate : 0;
        context.table().add({contenders[i].name, "M turns/s", rate,
                             i < alone.size() ? std::nullopt : std::optional(sum),
                             Target::ratioAtLeast(0.9).onlyIf(i == alone.size() + 1)});
    }
}

void shortProgram(const Context& context) {
    const bool gpu = NativeDevice::hasGpu();
    launch::LocalCluster cluster;
    cluster.add(workerFor(gpu ? DeviceType::Gpu : DeviceType::Cpu));
    const OneVirtualDevice device(cluster.options());
    const test::TempFolder vendors; // so that the native program loads one driver only
    if (gpu)
        vendors.write("gpu.icd", "libnvidia-opencl.so.1");
    const auto timeOf = [&](const std::vector<std::string>& environment) {
        std::this_thread::sleep_for(std::chrono::seconds(context.quick ? 0 : 1)); // for the next executor to warm up
        std::optional<SpinProgram> program;
        return cli::secondsOf([&] { program.emplace(environment); });
    };
    const std::vector<std::string> native(gpu ? 1 : 0, "OCL_ICD_VENDORS=" + vendors.path().string() + "/");
    const std::vector<double> seconds = context.rounds(20).medians(
        {{"virtual", [&] { return timeOf(device.environment()); }}, {"native", [&] { return timeOf(native); }}});
    context.table().add({fmt::format("until a first result on the {}, against native", gpu ? "GPU" : "CPU"), "ms",
                         1e3 * seconds[0], 1e3 * seconds[1], Target::ratioAtMost(1).onlyIf(gpu)});
}

/// `rounds` make one sample.
void splitProgram(const Context& context, const std::string& name, std::size_t items, std::size_t rounds) {
    const std::vector<launch::WorkerSetup> places =
        equalWorkers(std::clamp<std::size_t>(system::allowedCores().size(), 2, 4));
    launch::LocalCluster cluster;
    for (const launch::WorkerSetup& place : places)
        cluster.add(place);
    const OneVirtualDevice device(cluster.options());
    const test::TempFolder vendors;
    vendors.write("cpu.icd", test::readFile("/etc/OpenCL/vendors/pocl.icd"));
    items = context.quick ? std::min<std::size_t>(items / 8, 1 << 16) : items;
    rounds = context.quick ? 1 : rounds;
    PlainProgram split(device.environment(), name, items);
    std::list<PlainProgram> natives;
    for (const launch::WorkerSetup& place : places) {
        natives.emplace_back(
            std::vector<std::string>{"OCL_ICD_VENDORS=" + vendors.path().string() + "/",
                                     fmt::format("{}={}", system::poclThreadVariables[0], place.cores.size()),
                                     "taskset", "--cpu-list", fmt::to_string(fmt::join(place.cores, ","))},
            name, items);
        if (natives.size() == 1) // in PoCL 5, builds of one text at once may fail
            natives.front().run(1);
    }
    split.run(1);
    const auto sideBySide = [&] {
        std::vector<std::future<double>> runs;
        for (auto native = std::next(natives.begin()); native != natives.end(); ++native)
            runs.push_back(std::async(std::launch::async, [&, native] { return native->run(rounds); }));
        double slowest = natives.front().run(rounds);
        for (std::future<double>& run : runs)
            slowest = std::max(slowest, run.get());
        return slowest;
    };
    const std::vector<double> seconds = context.rounds(9, 2).medians(
        {{"split", [&] { return split.run(rounds); }}, {"native", [&] { return natives.front().run(rounds); }}});
    if (split.checksum() != natives.front().checksum())
        throw std::runtime_error("wrong result: it is not the native one");
    const double crowded = context.rounds(2).medians({{"side by side", sideBySide}}).front();
    context.table().note(fmt::format("{} workers of {} cores; a round takes {:.2f} ms", places.size(),
                                     places.front().cores.size(), 1e3 * seconds[0]));
    context.table().add({"efficiency: speed for each worker, against native", "rounds/s",
                         1 / seconds[0] / static_cast<double>(places.size()), 1 / seconds[1],
                         Target::ratioAtLeast(0.85)});
    context.table().add(
        {"  what the host allows: a native one on each at once", "rounds/s", 1 / crowded, 1 / seconds[1]});
}

void photonProgram(const Context& context) {
    const std::vector<launch::WorkerSetup> places =
        equalWorkers(std::clamp<std::size_t>(system::allowedCores().size(), 2, 4), 3);
    launch::LocalCluster cluster;
    std::set<int> cores;
    for (const launch::WorkerSetup& place : places) {
        cluster.add(place);
        cores.insert(place.cores.begin(), place.cores.end());
    }
    const OneVirtualDevice device(cluster.options());
    const test::TempFolder vendors;
    vendors.write("cpu.icd", test::readFile("/etc/OpenCL/vendors/pocl.icd"));
    const std::size_t photons = context.quick ? 1 << 16 : cores.size() << 18;
    PlainProgram split(device.environment(), "photons", photons);
    split.run(1);
    PlainProgram native({"OCL_ICD_VENDORS=" + vendors.path().string() + "/",
                         fmt::format("{}={}", system::poclThreadVariables[0], cores.size()), "taskset", "--cpu-list",
                         fmt::to_string(fmt::join(cores, ","))},
                        "photons", photons);
    const std::vector<double> seconds = context.rounds(10).medians(
        {{"split", [&] { return split.run(1); }}, {"native", [&] { return native.run(1); }}});
    if (split.checksum() != native.checksum())
        throw std::runtime_error("wrong result: it is not the native one");
    context.table().note(
        fmt::format("{} workers of {} cores, {} photons", places.size(), places.front().cores.size(), photons));
    context.table().add({"speed, against the same cores as one native device", "runs/s", 1 / seconds[0], 1 / seconds[1],
                         Target::ratioAtLeast(0.85)});
}

} // namespace

std::vector<Benchmark> virtualBenchmarks() {
    const auto splitting = [](const std::string& name, std::size_t items, std::size_t rounds) {
        return Benchmark{"virtual-split-" + name, "an unmodified program on up to 4 workers, against the cores of one",
                         [=](const Context& context) { splitProgram(context, name, items, rounds); }};
    };
    return {
        splitting("matmul", 2048 * 2048 / 8, 1),
        splitting("nbody", 16384, 8),
        splitting("mandelbrot", 1024 * 1024, 1),
        splitting("stencil", 4096 * 4096, 60),
        {"virtual-photons", "a Monte Carlo kernel with a tally and a list, on up to 4 workers", photonProgram},
        {"virtual-programs", "the throughput of eight programs at once on unequal workers", manyPrograms},
        {"virtual-start", "how soon a short program has its result, on an NVIDIA GPU or else the CPU", shortProgram}};
}

} // namespace jcl::benchmarks
