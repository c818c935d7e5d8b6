#pragma once

#include <jcl/Device.h>

#include <array>
#include <cstdint>
#include <string>

namespace jcl::protocol {

/// In the order of `DeviceType`.
inline constexpr std::array deviceTypeNames{"gpu", "accelerator", "cpu", "other"};

inline const char* nameOf(DeviceType type) {
    return deviceTypeNames.at(static_cast<std::size_t>(type));
}

/// The name of the worker for devices that run in the client's own process.
inline constexpr const char* localWorker = "local";

/// The platform name of JCL's own OpenCL driver.
inline constexpr const char* platformName = "JCL";

/// What the client knows of a device.
struct DeviceInfo {
    std::string name;
    std::string vendor;
    std::string driver;
    std::string host;
    std::string worker; ///< The worker's address, as the client names it. Not sent.
    DeviceType type = DeviceType::Other;
    std::uint64_t computeUnits = 1;
    std::uint64_t hostCores = 0; ///< All of the host's, whichever the device may use. 0 if unknown.
    std::uint64_t memoryBytes = 0;
    std::uint64_t maxAllocationBytes = 0;
    std::uint64_t localMemoryBytes = 0;
    std::uint64_t maxConstantBytes = 0;
    std::uint64_t maxGroupSize = 1;
    std::array<std::uint64_t, 3> maxGroupExtent{1, 1, 1};
    bool doubles = false;
    bool longAtomics = false;           ///< The device has 64-bit atomics.
    std::uint64_t sparsePage = 0;       ///< Unless 0, a page size: a window's unused pages take no memory.
    bool shortIds = false;              ///< Work-item ids must stay below 2^32.
    bool kernelsBlockTransfers = false; ///< Transfers wait while the device runs a kernel.
    bool usesHostMemory = false;        ///< Kernels can work directly in any memory of the executor's process.
    bool sharesMemory = false;          ///< The executor maps the client's shared buffers. Not sent.
    double longestChunk = 0;            ///< Unless 0, the seconds that the device's owner allows one launch.
    std::uint64_t rank = noRank;        ///< In a replicated program, the rank that runs the device. Not sent.

    static constexpr std::uint64_t noRank = UINT64_MAX;

    [[nodiscard]] bool isLocal() const { return worker == localWorker; }

    /// Names the device and its host in a message.
    [[nodiscard]] std::string label() const {
        return name + " on " + host + (worker.empty() ? "" : " (" + worker + ")");
    }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & name & vendor & driver & host & computeUnits & hostCores & memoryBytes & maxAllocationBytes &
            localMemoryBytes & maxConstantBytes & maxGroupSize & maxGroupExtent & doubles & longAtomics & sparsePage &
            shortIds & kernelsBlockTransfers & usesHostMemory & longestChunk;
        archive.enumeration(type, DeviceType::Other);
    }
};

} // namespace jcl::protocol
