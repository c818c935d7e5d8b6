#pragma once

#include <jcl/plan/model/Member.h>

namespace jcl::plan {

/// How one device runs a job that has reduction objects.
struct ReductionGeometry {
    std::uint64_t rows = 0;       ///< The copies of the objects that it keeps.
    std::uint64_t groups = 0;     ///< The most that run a generated kernel.
    std::uint64_t groupItems = 1; ///< In each of those.
};

/// It depends on nothing measured. `signature` is that of the call's kernel on the device.
ReductionGeometry geometryFor(const KernelCall& call, const Member& member, const Signature& signature);

/// The largest group of at most so many items that a device can run of a kernel; a power of two.
std::uint64_t groupWithin(std::uint64_t most, const DeviceInfo& device, const Signature& signature);

/// Changes a launch over elements into one of the generated kernel.
void applyGeometry(Launch& launch, const ReductionGeometry& geometry);

/// A kernel's `ulong` argument.
LaunchArgument numberArgument(std::uint64_t number);

} // namespace jcl::plan
