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
#include <tests/bench/harness/Workers.h>
#include <tests/support/TempFolder.h>

#include <fmt/core.h>

#include <thread>

#include <unistd.h>

namespace jcl::benchmarks {
namespace {

std::size_t bulkBytesFor(const Context& context) {
    return context.quick ? 4 << 20 : cli::Measures::standardBulkBytes;
}

/// The program on JCL's platform, with one worker on loopback.
struct ThroughDriver {
    ThroughDriver(const Context& context, DeviceType type)
        : executor(firstExecutor(cluster.add(workerFor(type)))),
          program(command(), filterFor(type), bulkBytesFor(context)) {
        if (program.platform().find("JCL") == std::string::npos)
            throw std::runtime_error("the program ran on " + program.platform());
    }

    [[nodiscard]] std::vector<std::string> command() const {
        vendors.write("jcl.icd", system::installedLibrary("libjcl-opencl.so"));
        return {"env", "OCL_ICD_VENDORS=" + vendors.path().string() + "/", "JCL_KEY_FILE=" + cluster.keyFile(),
                "JCL_WORKERS=" + cluster.workers().front().address()};
    }

    test::TempFolder vendors;
    launch::LocalCluster cluster;
    int executor;
    OpenClProgram program;
};

/// The program on PoCL-Remote, whose daemon on loopback serves the devices that JCL's worker does. Both are started
/// afresh whenever they hang.
class ThroughPoclRemote {
public:
    explicit ThroughPoclRemote(const Context& context) : _context(context) {}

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
        _daemon.emplace("sh",
                        std::vector<std::string>{"-c", R"(exec "$0" "$@" >&2)", _context.poclRemote + "/bin/pocld",
                                                 "-a", "127.0.0.1", "-p", port});
        std::this_thread::sleep_for(std::chrono::seconds(1));
        _program.emplace(
            std::vector<std::string>{"env", "OCL_ICD_VENDORS=" + _context.poclRemote + "/etc/OpenCL/vendors/",
                                     "POCL_DEVICES=remote", "POCL_REMOTE0_PARAMETERS=127.0.0.1:" + port + "/0"},
            "cpu", bulkBytesFor(_context));
    }

    const Context& _context;
    std::optional<Subprocess> _daemon;
    std::optional<OpenClProgram> _program;
    int _hangs = 0;
};

void driverOverhead(const Context& context, DeviceType type) {
    const Table table = context.table();
    const bool gpu = type == DeviceType::Gpu;
    if (gpu && !NativeDevice::hasGpu())
        return table.notMeasured("wait, stream, exchange and bulk", "there is no GPU");
    ThroughDriver driver(context, type);
    OpenClProgram native({"env"}, filterFor(type), bulkBytesFor(context));
    BareHop hop(native.device());
    std::optional<ThroughPoclRemote> peer;
    if (gpu || context.poclRemote.empty())
        table.notMeasured("against PoCL-Remote", "that takes the CPU, and --pocl-remote");
    else
        peer.emplace(context);
    table.note(native.device());

    std::map<std::string, std::vector<double>> seconds; // by the driver, natively, by the peer, by the hop
    for (const std::string name : {"wait", "stream", "exchange", "bulk"}) {
        std::vector<cli::Contender> contenders{{name + ", driver", [&] { return driver.program.measure(name); }},
                                               {name + ", native", [&] { return native.measure(name); }}};
        if (peer)
            contenders.push_back({name + ", PoCL-Remote", [&] { return peer->measure(name); }});
        if (name == "wait")
            contenders.push_back({"wait, bare hop", [&] { return cli::Measures::wait(hop); }});
        seconds[name] = context.rounds(3).medians(contenders);
    }
    const auto micro = [&](const std::string& name, std::size_t route) { return 1e6 * seconds[name].at(route); };
    const auto rate = [&](std::size_t route) {
        return 2e-9 * static_cast<double>(bulkBytesFor(context)) / seconds["bulk"].at(route);
    };

    table.add({"wait, against the bare hop", "µs", micro("wait", 0), 1e6 * seconds["wait"].back(),
               Target::ratioAtMost(1.25).onlyIf(gpu)});
    table.add(
        {"stream, against native", "µs", micro("stream", 0), micro("stream", 1), Target::ratioAtMost(1.5).onlyIf(gpu)});
    table.add({"exchange, against its wait", "µs", micro("exchange", 0), micro("wait", 0), Target::ratioAtMost(1.5)});
    table.add({"bulk, against native", "GB/s", rate(0), rate(1), Target::atLeast(8).onlyIf(gpu)});
    if (!peer)
        return;
    table.note(peer->summary());
    table.add({"wait, against PoCL-Remote", "µs", micro("wait", 0), micro("wait", 2), Target::ratioAtMost(1)});
    table.add({"stream, against PoCL-Remote", "µs", micro("stream", 0), micro("stream", 2), Target::ratioAtMost(0.1)});
    table.add({"exchange, against PoCL-Remote", "µs", micro("exchange", 0), micro("exchange", 2)});
    table.add({"bulk, against PoCL-Remote", "GB/s", rate(0), rate(2), Target::ratioAtLeast(2.5)});
}

void driverMemory(const Context& context) {
    ThroughDriver driver(context, DeviceType::Cpu);
    const std::size_t objects = context.quick ? 1000 : 100'000;
    const auto after = [&](std::size_t more) {
        const auto client = static_cast<std::size_t>(driver.program.churn(more));
        return std::pair(mebibytes(client), mebibytes(MemoryWatch::resident(driver.executor)));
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
    return {{"driver-gpu", "wait, stream, exchange and bulk in plain OpenCL, to a GPU through a worker",
             [](const Context& context) { driverOverhead(context, DeviceType::Gpu); }},
            {"driver-cpu", "the same to the CPU, beside PoCL-Remote",
             [](const Context& context) { driverOverhead(context, DeviceType::Cpu); }},
            {"driver-memory", "resident memory at both ends, while OpenCL's objects come and go", driverMemory},
            {"driver-growth-real", "the client's CPU time and heap for many small commands",
             [](const Context& context) { driverGrowth(context, false); }},
            {"driver-growth-virtual", "the same on the virtual device, which recovers",
             [](const Context& context) { driverGrowth(context, true); }}};
}

} // namespace jcl::benchmarks
