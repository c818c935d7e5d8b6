#pragma once

#include <jcl/api/GridProgram.h>

namespace jcl::detail {

/// What runs for a job: its own kernel and program, unless it has reduction objects.
struct Runnable {
    std::shared_ptr<const GridProgram> program;
    std::string kernel;
    protocol::Reducing reducing = {}; ///< Without its buffers.
};

/// Generates the program, or finds it among those that the job's has led to. Throws ArgumentError.
Runnable runnableOf(const Internals::JobState& job, const std::shared_ptr<GridProgram>& own,
                    const std::vector<Device>& devices, const Internals::GridState& grid);

/// Throws ArgumentError, with the reason alone, unless the `reduce` argument suits the kernel's parameter. `result` is
/// its parameter of the finishing kernel.
void checkObject(const Internals::ArgumentState& argument, const protocol::Parameter& parameter,
                 const protocol::Parameter& result, bool generated);

} // namespace jcl::detail
