#pragma once

#include <jcl/plan/Member.h>
#include <jcl/plan/ProgramTable.h>
#include <jcl/plan/Work.h>

#include <variant>

namespace jcl::plan {

/// A device that can run a job.
struct Candidate {
    DeviceId device;
    std::uint64_t kernel = 0;   ///< Its place among the device's signatures.
    std::uint64_t wave = 1;     ///< The units that keep all of the device busy.
    std::uint64_t maxUnits = 1; ///< In one chunk, for lack of memory.
};

/// The call's kernel in a build; null if that failed or lacks it.
const std::shared_ptr<const Signature>* findKernel(const ProgramBuild& build, const std::string& name);

/// How the device can run the work, or why it cannot. The build has ended.
std::variant<Candidate, std::string> judge(const Work& work, DeviceId device, const Member& member,
                                           const ProgramBuild& build);

} // namespace jcl::plan
