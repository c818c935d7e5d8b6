#include <jcl/settings/DeviceLimits.h>

#include <jcl/system/Cores.h>
#include <jcl/system/Limits.h>

#include <algorithm>

namespace jcl::settings {

void applyLimits(std::vector<protocol::DeviceInfo>& devices, const std::vector<std::size_t>& used,
                 const Settings& settings) {
    std::uint64_t cores = settings.cores();
    if (cores == 0) {
        // A GPU's driver spins while it waits, and its transfers need a core at short notice.
        const std::uint64_t gpus =
            std::ranges::count(used, DeviceType::Gpu, [&](std::size_t place) { return devices[place].type; });
        cores = system::allowedCores().size();
        cores -= std::min(cores - 1, gpus == 0 ? 0 : gpus + (cores / 8));
    }
    const std::uint64_t granted = settings.memoryLimit() != 0 ? settings.memoryLimit() : UINT64_MAX;
    for (const std::size_t place : used) {
        protocol::DeviceInfo& device = devices[place];
        const bool isCpu = device.type == DeviceType::Cpu;
        if (isCpu)
            device.computeUnits = std::min(device.computeUnits, cores);
        const std::uint64_t memory = isCpu ? std::min(granted, system::allowedMemory()) : granted;
        device.memoryBytes = std::min(device.memoryBytes, memory);
        device.maxAllocationBytes = std::min(device.maxAllocationBytes, memory);
    }
}

} // namespace jcl::settings
