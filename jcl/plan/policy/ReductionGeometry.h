#pragma once

#include <jcl/plan/model/Member.h>

namespace jcl::plan {

/// How one device runs a job that has reduction objects.
struct ReductionGeometry {
    std::uint64_t rows = 0;       ///< How many copies of the objects the device keeps.
    std::uint64_t groups = 0;     ///< The most work-groups that run a generated kernel.
    std::uint64_t groupItems = 1; ///< The work-items in each group.
};

/// The result depends on nothing measured. `signature` is that of the call's kernel on the device.
ReductionGeometry geometryFor(const KernelCall& call, const Member& member, const Signature& signature);

/// The largest power of two, at most `most`, that the device accepts as the kernel's work-group size.
std::uint64_t groupWithin(std::uint64_t most, const DeviceInfo& device, const Signature& signature);

/// Changes a launch with a work-item for each element into a launch of the generated kernel.
void applyGeometry(Launch& launch, const ReductionGeometry& geometry);

/// A kernel's `ulong` argument.
LaunchArgument numberArgument(std::uint64_t number);

} // namespace jcl::plan
