// JCL in process on a GPU, against hand-written OpenCL, and with the CPU added.

#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/harness/GridRunner.h>
#include <tests/bench/harness/Workers.h>

#include <fmt/core.h>

namespace jcl::benchmarks {
namespace {

/// The first GPU, or else the CPU, through JCL and by hand.
class Comparison {
public:
    Comparison(const Context& context, const std::string& sample)
        : _context(context), _sample(sample), _alone(openAlone()), _native(device().name()) {}

    [[nodiscard]] bool onGpu() const { return _type == DeviceType::Gpu; }

    [[nodiscard]] NativeDevice& native() { return _native; }

    /// For a job that is bound by its transfers: the rate over its data.
    void transfers(Workload& workload) {
        const double gigabytes = 1e-9 * static_cast<double>(workload.launch().bytes());
        const std::vector<double> seconds = againstNative(workload);
        add({"against hand-written OpenCL", "GB/s", gigabytes / seconds[0], gigabytes / seconds[1],
             Target::ratioAtLeast(3)});
    }

    /// For a job that is bound by its kernel: the time.
    void computation(Workload& workload) {
        const std::vector<double> seconds = againstNative(workload);
        add({"against hand-written OpenCL", "ms", seconds[0] * 1e3, seconds[1] * 1e3, Target::ratioAtMost(1.03)});
    }

    /// A grid of every local device, of which the job may use the GPU and the CPU, against one of the GPU alone.
    void withCpu(Workload& workload) const {
        const Table table = _context.table();
        if (!onGpu())
            return table.notMeasured("with the CPU added", "there is no GPU");
        const GridRunner all = openAll();
        if (firstAndCpu(all.grid()).devices.size() < 2)
            return table.notMeasured("with the CPU added", "there is no OpenCL driver for the CPU");

        const auto both = [&](const GridRunner& runner) {
            return runner.fromHost(workload, firstAndCpu(runner.grid()));
        };
        // PoCL compiles its variants of the kernel during the first runs.
        const std::vector<double> repeated = _context.rounds(5, 2).medians(
            {{"GPU and CPU", [&] { return both(all); }}, {"GPU", [&] { return onFirst(_alone, workload); }}});
        table.add({"with the CPU added, against the GPU alone, repeated", "ms", repeated[0] * 1e3, repeated[1] * 1e3,
                   Target::ratioAtMost(1.03)});

        const std::vector<double> first =
            _context.rounds(5, 0).medians({{"GPU and CPU, first run", [&] { return both(openAll()); }},
                                           {"GPU, first run", [&] { return onFirst(openAlone(), workload); }}});
        table.add(
            {"the same, first run on a fresh grid", "ms", first[0] * 1e3, first[1] * 1e3, Target::ratioAtMost(1.03)});
    }

private:
    [[nodiscard]] GridRunner openAlone() const {
        return {_context, Grid::local(Options().set("devices", filterFor(_type))), _sample};
    }

    [[nodiscard]] GridRunner openAll() const { return {_context, Grid::local(), _sample}; }

    [[nodiscard]] const Device& device() const { return _alone.grid().devices().front(); }

    static double onFirst(const GridRunner& runner, Workload& workload) {
        return runner.fromHost(workload, {.devices = {runner.grid().devices().front()}});
    }

    std::vector<double> againstNative(Workload& workload) {
        const Launch launch = workload.launch();
        _context.table().note(
            fmt::format("{}; {} items, {} MiB", device().name(), launch.items(), launch.bytes() >> 20));
        return _context.rounds(7).medians({{"JCL", [&] { return onFirst(_alone, workload); }},
                                           {"hand-written", [&] { return _native.fromHost(workload); }}});
    }

    void add(Row row) const {
        if (!onGpu()) {
            _context.table().notMeasured(row.name, "there is no GPU");
            row.name = "the same on the CPU, at a smaller size";
            row.target.reset();
        }
        _context.table().add(row);
    }

    const Context& _context;
    std::string _sample;
    DeviceType _type = NativeDevice::hasGpu() ? DeviceType::Gpu : DeviceType::Cpu;
    GridRunner _alone;
    NativeDevice _native;
};

Benchmark hostMemory(const std::string& sample, WorkloadMaker make, std::size_t bytesPerItem, bool withCpu) {
    const auto run = [=](const Context& context) {
        Comparison comparison(context, sample);
        const std::size_t fullMebibytes = comparison.onGpu() ? 4096 : 256;
        const auto workload = make(((context.quick ? 4 : fullMebibytes) << 20) / bytesPerItem);
        if (withCpu)
            comparison.withCpu(*workload);
        else
            comparison.transfers(*workload);
    };
    return {fmt::format("gpu-{}-{}", sample, withCpu ? "with-cpu" : "alone"),
            "over 4 GiB of ordinary host memory, in process", run};
}

void nBody(const Context& context) {
    Comparison comparison(context, "nbody");
    const auto workload =
        makeNBody(context.size({.least = 1 << 10, .most = 1 << 22, .seconds = 0.4, .exponent = 2},
                               [&](std::size_t items) { return comparison.native().fromHost(*makeNBody(items)); }));
    comparison.computation(*workload);
    comparison.withCpu(*workload);
}

} // namespace

std::vector<Benchmark> gpuBenchmarks() {
    return {hostMemory("saxpy", makeSaxpy, 2 * sizeof(float), false),
            hostMemory("saxpy", makeSaxpy, 2 * sizeof(float), true),
            hostMemory("blackscholes", makeBlackScholes, 5 * sizeof(float), false),
            hostMemory("blackscholes", makeBlackScholes, 5 * sizeof(float), true),
            {"gpu-nbody", "a compute-bound job, in process", nBody}};
}

} // namespace jcl::benchmarks
