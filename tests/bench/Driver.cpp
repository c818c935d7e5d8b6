// One plain OpenCL program on JCL's driver, beside the same on the vendor's and on PoCL-Remote.

#include <jcl/cli/bench/Measures.h>
#include <jcl/launch/LocalCluster.h>
#include <jcl/system/ChildProcess.h>
#include <jcl/system/Installation.h>
#include <tests/bench/baselines/BareHop.h>
#include <tests/bench/baselines/ManyCommands.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/baselines/OpenClProgram.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/MemoryWatch.h>
#include <tests/bench/harness/OneVirtualDevice.h>
#include <tests/bench/harness/Workers.h>
#include <tests/support/NetworkCluster.h>

#include <fmt/core.h>

#include <thread>

#include <unistd.h>

namespace jcl::benchmarks {
namespace {

std::size_t bulkBytesFor(const Context& context) {
    return context.quick ? 4 << 20 : cli::Measures::standardBulkBytes;
}

/// The program on JCL's virtual device, with one worker, which `options` name.
class ThroughDriver {
public:
    ThroughDriver(const Context& context, DeviceType type, const Options& options)
        : _device(options), program(command(), filterFor(type), bulkBytesFor(context)) {
        if (program.platform().find("JCL") == std::string::npos)
            throw std::runtime_error("the program ran on " + program.platform());
    }

private:
    [[nodiscard]] std::vector<std::string> command() const {
        std::vector<std::string> words = _device.environment();
        words.insert(words.begin(), "env");
        return words;
    }

    const OneVirtualDevice _device;

public:
    OpenClProgram program;
};

/// The program on PoCL-Remote, whose daemon on host 0 of the network serves the CPU. Both are started
/// afresh whenever they hang.
class ThroughPoclRemote {
public:
    ThroughPoclRemote(const Context& context, const test::Network& network) : _context(context), _network(network) {}

    double measure(const std::string& name) {
        for (int attempt = 0;; ++attempt, ++_hangs, _program.reset()) {
            try {
                if (!_program) {
                    start();
                    _program->measure(name); // to warm up
                }
                return _program->measure(name);
            } catch (const std::runtime_error&) {
                if (attempt == 4)
                    throw;
            }
        }
    }

    [[nodiscard]] std::string summary() const {
        return fmt::format("{:.22}, which hung {} times", _program->platform(), _hangs);
    }

private:
    void start() {
        const std::string port = std::to_string(20'000 + ((getpid() + _hangs) % 2000 * 4));
        const std::string host = test::Network::address(0);
        std::optional<test::Namespace::Visit> there(std::in_place, _network.host(0));
        _daemon.emplace("sh", std::vector<std::string>{"-c", R"(exec "$0" "$@" >&2)",
                                                       _context.poclRemote + "/bin/pocld", "-a", host, "-p", port});
        there.reset();
        std::this_thread::sleep_for(std::chrono::seconds(1));
        _program.emplace(
            std::vector<std::string>{"env", "OCL_ICD_VENDORS=" + _context.poclRemote + "/etc/OpenCL/vendors/",
                                     "POCL_DEVICES=remote", "POCL_REMOTE0_PARAMETERS=" + host + ":" + port + "/0"},
            "cpu", bulkBytesFor(_context));
    }

    const Context& _context;
    const test::Network& _network;
    std::optional<Subprocess> _daemon;
    std::optional<OpenClProgram> _program;
    int _hangs = 0;
};

/// The seconds of one measure through the driver, natively, and by each of the others.
std::vector<double> secondsFor(const Context& context, const std::string& name, OpenClProgram& driver,
                               OpenClProgram& native, std::vector<cli::Contender> others = {}) {
    others.insert(others.begin(), {{name + ", driver", [&] { return driver.measure(name); }},
                                   {name + ", native", [&] { return native.measure(name); }}});
    return context.rounds(3).medians(others);
}

double bulkRate(const Context& context, double seconds) {
    return 2e-9 * static_cast<double>(bulkBytesFor(context)) / seconds;
}

double cpuSecondsOf(const std::vector<int>& processes) {
    double seconds = 0;
    for (const int process : processes) {
        clockid_t clock{};
        timespec time{};
        if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0)
            throw std::runtime_error("a process has ended");
        seconds += static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
    }
    return seconds;
}

void driverHere(const Context& context, DeviceType type) {
    const Table table = context.table();
    const bool gpu = type == DeviceType::Gpu;
    if (gpu && !NativeDevice::hasGpu())
        return table.notMeasured("wait, stream, exchange and bulk", "there is no GPU");
    launch::LocalCluster cluster;
    const launch::WorkerProcess& worker = cluster.add(workerFor(type));
    const int executor = firstExecutor(worker);
    ThroughDriver driver(context, type, cluster.options());
    OpenClProgram native({"env"}, filterFor(type), bulkBytesFor(context));
    table.note(native.device());

    for (const auto& [name, most] : {std::pair("wait", gpu ? 1.6 : 2), std::pair("stream", gpu ? 1.15 : 3),
                                     std::pair("exchange", gpu ? 1.7 : 2)}) {
        const std::vector<double> seconds = secondsFor(context, name, driver.program, native);
        table.add({std::string(name) + ", against native", "µs", 1e6 * seconds[0], 1e6 * seconds[1],
                   Target::ratioAtMost(most)});
    }
    const std::vector<double> bulk = secondsFor(context, "bulk", driver.program, native);
    table.add({"bulk, against native", "GB/s", bulkRate(context, bulk[0]), bulkRate(context, bulk[1]),
               gpu ? Target::atLeast(18) : Target::ratioAtLeast(0.8)});

    const std::chrono::duration<double> idle(context.quick ? 0.1 : 2);
    const std::vector all{driver.program.pid(), worker.pid(), executor};
    std::this_thread::sleep_for(idle / 4); // a thread of NVIDIA's driver spins for a moment after the last command
    const double before = cpuSecondsOf(all);
    std::this_thread::sleep_for(idle);
    table.add({"idle: the client, the daemon and the executor",
               "% of a core",
               100 * (cpuSecondsOf(all) - before) / idle.count(),
               {},
               Target::atMost(0.5)});
}

void driverAcrossNetwork(const Context& context, DeviceType type) {
    const Table table = context.table();
    const bool gpu = type == DeviceType::Gpu;
    if (const auto obstacle = gpu && !NativeDevice::hasGpu() ? "there is no GPU" : test::Network::obstacle())
        return table.notMeasured("wait, stream, exchange and bulk", *obstacle);
    const test::NetworkCluster cluster({workerFor(type)});
    ThroughDriver driver(context, type, cluster.options());
    OpenClProgram native({"env"}, filterFor(type), bulkBytesFor(context));
    BareHop hop(native.device(), cluster.network(), 0);
    std::optional<ThroughPoclRemote> peer;
    if (gpu || context.poclRemote.empty())
        table.notMeasured("against PoCL-Remote", "that takes the CPU, and --pocl-remote");
    else
        peer.emplace(context, cluster.network());
    table.note(native.device());

    std::map<std::string, std::vector<double>> seconds; // by the driver, natively, by the peer, by the hop
    for (const std::string name : {"wait", "stream", "exchange", "bulk"}) {
        std::vector<cli::Contender> others;
        if (peer)
            others.push_back({name + ", PoCL-Remote", [&] { return peer->measure(name); }});
        if (name == "wait")
            others.push_back({"wait, bare hop", [&] { return cli::Measures::wait(hop); }});
        seconds[name] = secondsFor(context, name, driver.program, native, others);
    }
    const auto micro = [&](const std::string& name, std::size_t route) { return 1e6 * seconds[name].at(route); };
    const auto rate = [&](std::size_t route) { return bulkRate(context, seconds["bulk"].at(route)); };

    table.add({"wait, against the bare hop", "µs", micro("wait", 0), 1e6 * seconds["wait"].back(),
               Target::ratioAtMost(1.1).onlyIf(gpu)});
    table.add(
        {"stream, against native", "µs", micro("stream", 0), micro("stream", 1), Target::ratioAtMost(1.2).onlyIf(gpu)});
    table.add({"exchange, against its wait", "µs", micro("exchange", 0), micro("wait", 0),
               Target::ratioAtMost(1.2).onlyIf(gpu)});
    table.add({"bulk, against native", "GB/s", rate(0), rate(1)});
    if (!peer)
        return;
    table.note(peer->summary());
    for (const std::string name : {"wait", "stream", "exchange"})
        table.add({name + ", against PoCL-Remote", "µs", micro(name, 0), micro(name, 2)});
    table.add({"bulk, against PoCL-Remote", "GB/s", rate(0), rate(2)});
}

void driverMemory(const Context& context) {
    launch::LocalCluster cluster;
    const int process = firstExecutor(cluster.add(workerFor(DeviceType::Cpu)));
    ThroughDriver driver(context, DeviceType::Cpu, cluster.options());
    const std::size_t objects = context.quick ? 1000 : 100'000;
    const auto after = [&](std::size_t more) {
        const auto client = static_cast<std::size_t>(driver.program.churn(more));
        return std::pair(mebibytes(client), mebibytes(MemoryWatch::resident(process)));
    };
    const auto before = after(objects / 10);
    const auto [client, executor] = after(objects);
    context.table().note(
        fmt::format("{} buffers and kernels and {} events, after a tenth as many", objects, 10 * objects));
    context.table().add({"the client, against before", "MiB", client, before.first, Target::ratioAtMost(1.05)});
    context.table().add({"the executor, against before", "MiB", executor, before.second, Target::ratioAtMost(1.05)});
}

void driverGrowth(const Context& context, bool single) {
    const auto measure = [&](const std::string& kind, std::size_t count) {
        Subprocess::limitLife(lifeSeconds);
        Subprocess program(system::installedProgram("jcl"),
                           {"launch", "--local", "1", single ? "--single-device" : "--single-device=off", "--",
                            system::ownProgram(), manyCommandsFlag, kind, std::to_string(count)});
        const double seconds = std::stod(program.readLine());
        const double kept = std::stod(program.readLine());
        program.wait();
        return std::pair(seconds, kept / (1 << 20));
    };
    for (const std::string kind : {"writes", "fills", "maps", "programs"}) {
        const std::size_t many = (kind == "programs" ? 500 : 100'000) / (context.quick ? 500 : 1);
        const auto [seconds, kept] = measure(kind, many);
        context.table().add({fmt::format("{} {}, against a tenth as many", many, kind), "s", seconds,
                             context.quick ? seconds : measure(kind, many / 10).first, Target::ratioAtMost(15)});
        context.table().add({"  the heap afterwards, above its start", "MiB", kept, {}, Target::atMost(4)});
    }
}

} // namespace

std::vector<Benchmark> driverBenchmarks() {
    return {{"driver-gpu", "wait, stream, exchange and bulk in plain OpenCL, to a GPU through a worker on this machine",
             [](const Context& context) { driverHere(context, DeviceType::Gpu); }},
            {"driver-cpu", "the same to the CPU", [](const Context& context) { driverHere(context, DeviceType::Cpu); }},
            {"driver-network-gpu",
             "the same to a GPU in another network namespace, encrypted, beside a bare ZeroMQ hop",
             [](const Context& context) { driverAcrossNetwork(context, DeviceType::Gpu); }},
            {"driver-network-cpu", "the same to the CPU, beside PoCL-Remote",
             [](const Context& context) { driverAcrossNetwork(context, DeviceType::Cpu); }},
            {"driver-memory", "resident memory at both ends, while OpenCL's objects come and go", driverMemory},
            {"driver-growth-real", "the client's CPU time and heap for many small commands",
             [](const Context& context) { driverGrowth(context, false); }},
            {"driver-growth-virtual", "the same on the virtual device, which recovers",
             [](const Context& context) { driverGrowth(context, true); }}};
}

} // namespace jcl::benchmarks
