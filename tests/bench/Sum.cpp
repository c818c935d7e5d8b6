// A sum of floats that the device holds, against the speed of its memory.

#include <tests/bench/baselines/Bandwidth.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/harness/GridSum.h>
#include <tests/bench/harness/Workers.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::benchmarks {
namespace {

void sumOn(const Context& context, DeviceType type) {
    const Table table = context.table();
    const bool onGpu = type == DeviceType::Gpu;
    const Grid grid = Grid::local(Options().set("devices", filterFor(type) + ",count=1"));
    const std::string& name = grid.devices().front().name();
    const std::size_t count = floatsFor(context, onGpu);
    GridSum sum(context, grid, count);
    const Bandwidth memory(deviceNamed(name), count);

    table.note(fmt::format("{}; {} floats", name, count));
    std::vector<double> rates = context.rounds(onGpu ? 1 : 2.5)
                                    .medians({{"JCL", [&] { return sum.sample(); }},
                                              {"read", [&] { return memory.read(); }},
                                              {"copy", [&] { return memory.copy(); }}});
    for (double& rate : rates)
        rate = 1e-9 * static_cast<double>(count * sizeof(float)) / rate;
    table.add({"a read in plain OpenCL", "GB/s", rates[1]});
    table.add({"a copy in plain OpenCL, both ways counted", "GB/s", rates[2]});
    table.add({"the sum, against the better of those", "GB/s", rates[0], std::max(rates[1], rates[2]),
               Target::ratioAtLeast(0.85)});
    table.add({"its relative error", "", sum.error(), {}, Target::atMost(1e-6)});
}

} // namespace

std::vector<Benchmark> sumBenchmarks() {
    return {
        {"sum-gpu", "a sum of floats that the GPU holds, or else the CPU",
         [](const Context& context) { sumOn(context, NativeDevice::hasGpu() ? DeviceType::Gpu : DeviceType::Cpu); }},
        {"sum-cpu", "a sum of floats on the CPU", [](const Context& context) { sumOn(context, DeviceType::Cpu); }}};
}

} // namespace jcl::benchmarks
