#pragma once

#include <jcl/plan/geometry/Work.h>
#include <jcl/plan/memory/ProgramTable.h>
#include <jcl/plan/policy/ReductionGeometry.h>

#include <variant>

namespace jcl::plan {

/// A device that can run a job.
struct Candidate {
    DeviceId device;
    std::uint64_t kernel = 0;   ///< The kernel's index among the signatures of the device's build.
    std::uint64_t wave = 1;     ///< The units that keep all of the device busy.
    std::uint64_t maxUnits = 1; ///< The most units in one chunk, as limited by memory.
    std::uint64_t fitUnits = 1; ///< The most units whose data fits on the device at once.
    const Member* member = nullptr;
    std::uint64_t sparsePage = 0; ///< The page size for sparse windows; 0 unless memory is short.
    ReductionGeometry geometry = {};

    /// Whether the work is so wide that the device loses little by running it in chunks.
    [[nodiscard]] bool isWorthChunks(const Work& work) const { return work.units >= 8 * wave; }
};

/// The seconds for one unit on a device; 0 where unknown.
struct UnitCost {
    const DeviceInfo* device;
    double computing;
    double transferring;

    /// Whether this is a CPU whose cores do more good by copying for `other`, a GPU beside it that waits for its data.
    [[nodiscard]] bool yieldsCoresTo(const UnitCost& other) const {
        return device->type == DeviceType::Cpu && other.device->type == DeviceType::Gpu &&
               device->worker == other.device->worker && other.computing > 0 && other.transferring > other.computing &&
               computing > 2 * other.transferring;
    }
};

/// The signature of the named kernel in a build; null if the build failed or lacks the kernel.
const std::shared_ptr<const Signature>* findKernel(const ProgramBuild& build, const std::string& name);

/// The memory that a speculative chunk takes in scratch windows.
std::uint64_t scratchFor(const Work& work, const Candidate& candidate, Interval span);

/// Whether the member has the memory for its copies of the buffers that the work merges, and for a chunk.
bool hasRoomToMerge(const Work& work, const Member& member);

/// Whether all of the call's buffers fit with room to spare on each of those devices that is present.
bool fitsEasily(const KernelCall& call, const Members& members, const std::vector<DeviceId>& devices);

/// A guess of the time of a kernel that does little more than touch so many bytes.
double secondsToTouch(std::uint64_t bytes, const DeviceInfo& device);

/// How the device can run the work, or why it cannot. The build has ended.
std::variant<Candidate, std::string> assess(const Work& work, DeviceId device, const Member& member,
                                            const ProgramBuild& build);

} // namespace jcl::plan
