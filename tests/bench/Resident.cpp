// A stencil whose data stays on one device, against plain OpenCL.

#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/baselines/NativeSimulation.h>
#include <tests/bench/harness/GridSimulation.h>
#include <tests/bench/harness/OneDevice.h>
#include <tests/bench/harness/Race.h>
#include <tests/bench/workloads/Stencil.h>

#include <fmt/core.h>

namespace jcl::benchmarks {
namespace {

void residentStencil(const Context& context) {
    const bool onGpu = NativeDevice::hasGpu();
    const OneDevice device(onGpu);

    const std::size_t size = context.quick ? 256 : 4096;
    Stencil stencil(size, size);
    GridSimulation inProcess(device.local(), stencil.launch());
    GridSimulation worker(device.openWorker(), stencil.launch());
    NativeSimulation native(deviceNamed(device.name()), stencil.launch());

    const Table table = context.table();
    table.note(fmt::format("{0}; {1} x {1} cells", device.name(), size));
    const std::vector<double> seconds =
        race(context, {{"plain OpenCL", native}, {"in process", inProcess}, {"worker", worker}}, 0.25, 12);
    table.add({"a step in process, against plain OpenCL", "µs", seconds[1] * 1e6, seconds[0] * 1e6,
               Target::ratioAtMost(1.05).onlyIf(onGpu)});
    table.add({"a step through a worker, against plain OpenCL", "µs", seconds[2] * 1e6, seconds[0] * 1e6});
}

} // namespace

std::vector<Benchmark> residentBenchmarks() {
    return {{"resident", "many steps of a stencil on the GPU, or else the CPU", residentStencil}};
}

} // namespace jcl::benchmarks
