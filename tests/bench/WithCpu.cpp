// Reductions on a GPU with the CPU added, against the GPU alone.

#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/harness/GridLloyd.h>
#include <tests/bench/harness/GridSum.h>
#include <tests/bench/harness/SplitCluster.h>
#include <tests/bench/harness/Workers.h>

#include <fmt/core.h>

namespace jcl::benchmarks {
namespace {

/// Takes two of `GridLloyd` or of `GridSum`.
template <class Work> void addRow(const Context& context, const std::string& name, Work& both, Work& alone) {
    const std::vector<double> seconds = context.rounds(1.5, 2).medians(
        {{"GPU and CPU", [&] { return both.sample(); }}, {"GPU", [&] { return alone.sample(); }}});
    const Table table = context.table();
    table.add(
        {name, "ms", seconds[0] * 1e3, seconds[1] * 1e3, Target::ratioAtMost(1.03).onlyIf(NativeDevice::hasGpu())});
    table.note(sharesOf(both.report()));
}

void withCpuInProcess(const Context& context) {
    const bool onGpu = NativeDevice::hasGpu();
    const Grid first =
        Grid::local(Options().set("devices", filterFor(onGpu ? DeviceType::Gpu : DeviceType::Cpu) + ",count=1"));
    const Grid all = Grid::local();
    const Placement placement = firstAndCpu(all);
    if (onGpu && placement.devices.size() < 2)
        return context.table().notMeasured("with the CPU added", "there is no OpenCL driver for the CPU");

    const Blobs points(pointsFor(context, onGpu));
    const std::size_t floats = floatsFor(context, onGpu);
    context.table().note(fmt::format(
        "{}; {} points; {} floats",
        onGpu ? first.devices().front().name() : "there is no GPU, so both sides are the CPU", points.count(), floats));
    for (const Residence residence : {Residence::Devices, Residence::Host}) {
        GridLloyd both(context, all, points, residence, placement);
        GridLloyd alone(context, first, points, residence);
        addRow(context, residence == Residence::Host ? "k-means from host memory" : "k-means, resident", both, alone);
    }
    GridSum both(context, all, floats, placement);
    GridSum alone(context, first, floats);
    addRow(context, "the sum, resident", both, alone);
}

void withCpuThroughWorkers(const Context& context) {
    const bool onGpu = NativeDevice::hasGpu();
    const Blobs points(pointsFor(context, onGpu));
    const SplitCluster cluster(onGpu, SplitCluster::CpuCores::Half);
    context.table().note(fmt::format("{}; {} points", cluster.description(), points.count()));
    const Grid all = cluster.open();
    GridLloyd both(context, all, points, Residence::Devices, firstAndCpu(all));
    GridLloyd alone(context, cluster.openGpu(), points, Residence::Devices);
    addRow(context, "k-means, resident", both, alone);
}

} // namespace

std::vector<Benchmark> withCpuBenchmarks() {
    return {{"reduce-with-cpu-local", "the GPU and the CPU against the GPU alone, in process", withCpuInProcess},
            {"reduce-with-cpu-workers", "the GPU and the CPU against the GPU alone, through workers",
             withCpuThroughWorkers}};
}

} // namespace jcl::benchmarks
