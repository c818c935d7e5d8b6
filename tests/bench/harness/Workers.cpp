#include <tests/bench/harness/Workers.h>

#include <jcl/system/Cores.h>
#include <tests/support/Executors.h>

#include <algorithm>
#include <stdexcept>

namespace jcl::benchmarks {

launch::WorkerSetup workerFor(DeviceType type) {
    return {.arguments = {"--devices=" + filterFor(type)}};
}

launch::WorkerSetup pinnedWorker(std::span<const int> cores) {
    launch::WorkerSetup setup = workerFor(DeviceType::Cpu);
    const std::string count = std::to_string(cores.size());
    for (const char* variable : system::poclThreadVariables)
        setup.environment[variable] = count;
    setup.cores.assign(cores.begin(), cores.end());
    return setup;
}

std::vector<launch::WorkerSetup> equalWorkers(std::size_t count, std::size_t coresEach) {
    const std::vector<int> cores = system::allowedCores();
    coresEach = std::clamp<std::size_t>((cores.size() - 1) / count, 1, coresEach);
    std::vector<launch::WorkerSetup> setups;
    setups.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
        setups.push_back(pinnedWorker(std::span(cores).subspan(i * coresEach % cores.size(), coresEach)));
    return setups;
}

int firstExecutor(const launch::WorkerProcess& worker) {
    const std::vector<int> executors = test::executorsOf(worker);
    if (executors.size() != 1)
        throw std::runtime_error("a new worker has " + std::to_string(executors.size()) + " executors, and not one");
    return executors.front();
}

std::string filterFor(DeviceType type) {
    return type == DeviceType::Gpu ? "gpu" : "cpu";
}

} // namespace jcl::benchmarks
