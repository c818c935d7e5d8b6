#pragma once

#include <jcl/protocol/DeviceInfo.h>

// The faults and peculiarities of particular drivers, each as a named predicate.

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

/// Kernels work directly in CL_MEM_USE_HOST_PTR memory of any alignment, and no map is needed. They can reach all of
/// that memory, even beyond the size that the buffer was created with.
inline bool sharesHostMemory(const protocol::DeviceInfo& device) {
    return isPocl(device) && device.type == DeviceType::Cpu;
}

/// Asking for a binary compiles every kernel for every group size, and the driver has a cache of its own.
inline bool binariesAreCostly(const protocol::DeviceInfo& device) {
    return isPocl(device);
}

/// The build may have failed only because another process built the same text at the same time. The log of PoCL 5 then
/// names no error.
inline bool mayBeCacheRace(const protocol::DeviceInfo& device, std::string_view log) {
    return isPocl(device) && log.find("error") == std::string_view::npos;
}

/// A linked program describes its parameters only if the linker too is given -cl-kernel-arg-info.
inline bool linksWithParameters(const protocol::DeviceInfo& device) {
    return isPocl(device);
}

/// The driver aborts if a sub-device's queue copies between a buffer and an image. The root device's queue works.
inline bool partsCannotCopyImages(const protocol::DeviceInfo& device) {
    return isPocl(device);
}

/// A launch retains the buffer behind an image of a buffer, and not the image, which it goes on to read.
inline bool dropsBufferImages(const protocol::DeviceInfo& device) {
    return isPocl(device);
}

/// The driver refuses to copy between a buffer and an array of 1-D images. Reading and writing such an array works.
inline bool cannotCopyRowArrays(const protocol::DeviceInfo& device) {
    return isNvidia(device);
}

/// A sub-buffer may begin anywhere, whatever alignment the device states.
inline bool takesAnyOrigin(const protocol::DeviceInfo& device) {
    return isNvidia(device);
}

/// A launch may crash the driver if two sub-buffers of one buffer overlap, unless both reach the buffer's end.
inline bool crashesOnOverlappingViews(const protocol::DeviceInfo& device) {
    return isNvidia(device);
}

/// The driver reports 256 as a kernel's largest work-group size, but runs larger groups.
inline bool understatesGroups(const protocol::DeviceInfo& device) {
    return isNvidia(device);
}

/// With -cl-kernel-arg-info, a program that has a kernel without parameters does not build.
inline bool needsParameters(const protocol::DeviceInfo& device) {
    return isNvidia(device);
}

/// The driver reports an access outside a buffer, and skips the access.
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
