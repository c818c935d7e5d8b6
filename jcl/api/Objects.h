#pragma once

#include <jcl/api/GridProgram.h>

namespace jcl::detail {

/// The program and kernel that run for a job: the job's own, or generated ones if it has reduction objects.
struct Runnable {
    std::shared_ptr<const GridProgram> program;
    std::string kernel;
    protocol::Reducing reducing = {}; ///< Its buffer ids are not set.
};

/// Generates the reduction's program, or finds it in the cache of `own`. Throws ArgumentError.
Runnable runnableOf(const Internals::JobState& job, const std::shared_ptr<GridProgram>& own,
                    const std::vector<Device>& devices, const Internals::GridState& grid);

/// Throws ArgumentError, with only the reason, unless the `reduce` argument suits the kernel's parameter. `result` is
/// the object's parameter in the kernel jcl_finish.
void checkObject(const Internals::ArgumentState& argument, const protocol::Parameter& parameter,
                 const protocol::Parameter& result, bool generated);

} // namespace jcl::detail
