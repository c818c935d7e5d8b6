#include <tests/bench/harness/Workers.h>

namespace jcl::benchmarks {

launch::WorkerSetup workerFor(DeviceType type) {
    return {.arguments = {"--devices=" + filterFor(type)}};
}

launch::WorkerSetup pinnedWorker(std::span<const int> cores) {
    launch::WorkerSetup setup = workerFor(DeviceType::Cpu);
    const std::string count = std::to_string(cores.size());
    setup.environment = {{"POCL_MAX_PTHREAD_COUNT", count}, {"POCL_CPU_MAX_CU_COUNT", count}}; // Before PoCL 4; since.
    setup.cores.assign(cores.begin(), cores.end());
    return setup;
}

std::string filterFor(DeviceType type) {
    return type == DeviceType::Gpu ? "gpu" : "cpu";
}

} // namespace jcl::benchmarks
