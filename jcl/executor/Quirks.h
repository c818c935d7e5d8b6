#pragma once

#include <jcl/protocol/DeviceInfo.h>

// What JCL knows of particular drivers.

namespace jcl::executor::quirks {

inline bool isPocl(const protocol::DeviceInfo& device) {
    return device.driver.starts_with("Portable Computing Language");
}

inline bool isNvidia(const protocol::DeviceInfo& device) {
    return device.driver.starts_with("NVIDIA");
}

inline bool isOclgrind(const protocol::DeviceInfo& device) {
    return device.driver.starts_with("Oclgrind");
}

/// Kernels work right in memory given with CL_MEM_USE_HOST_PTR, however it is aligned, and no map is needed.
/// They reach all of it, whatever size its buffer is said to have.
inline bool sharesHostMemory(const protocol::DeviceInfo& device) {
    return isPocl(device) && device.type == DeviceType::Cpu;
}

/// Asking for a binary compiles every kernel for every group size, and the driver has a cache of its own.
inline bool binariesAreCostly(const protocol::DeviceInfo& device) {
    return isPocl(device);
}

/// A build with that log may have failed only because another process built the same text at the same time. PoCL 5 then
/// names no error.
inline bool mayBeCacheRace(const protocol::DeviceInfo& device, std::string_view log) {
    return isPocl(device) && log.find("error") == std::string_view::npos;
}

/// A linked program describes its parameters only if the linker too is given -cl-kernel-arg-info.
inline bool linksWithParameters(const protocol::DeviceInfo& device) {
    return isPocl(device);
}

/// It aborts if a sub-device's queue copies between a buffer and an image. The whole device's queue does it right.
inline bool partsCannotCopyImages(const protocol::DeviceInfo& device) {
    return isPocl(device);
}

/// It refuses to copy between a buffer and an array of 1-D images. Reading and writing one works.
inline bool cannotCopyRowArrays(const protocol::DeviceInfo& device) {
    return isNvidia(device);
}

/// A sub-buffer may begin anywhere, whatever alignment the device states.
inline bool takesAnyOrigin(const protocol::DeviceInfo& device) {
    return isNvidia(device);
}

/// It gives 256 as a kernel's largest group, and runs larger ones.
inline bool understatesGroups(const protocol::DeviceInfo& device) {
    return isNvidia(device);
}

/// With -cl-kernel-arg-info, a program that has a kernel without parameters does not build.
inline bool needsParameters(const protocol::DeviceInfo& device) {
    return isNvidia(device);
}

/// It reports an access outside a buffer, and leaves it out.
inline bool checksBounds(const protocol::DeviceInfo& device) {
    return isOclgrind(device);
}

/// A launch's offsets and sizes have 32 bits. Intel's driver for GPUs cuts a larger offset short, and AMD's refuses a
/// larger size.
inline bool hasShortIds(const protocol::DeviceInfo& device) {
    return device.type == DeviceType::Gpu && (device.driver.starts_with("Intel") || device.driver.starts_with("AMD"));
}

/// No two calls may overlap, and a kernel runs inside the call that waits for it.
inline bool isSingleThreaded(const protocol::DeviceInfo& device) {
    return isOclgrind(device);
}

} // namespace jcl::executor::quirks
