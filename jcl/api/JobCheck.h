#pragma once

#include <jcl/api/Access.h>

namespace jcl::detail {

/// Turns a job into a call for that grid, waiting for a build if need be. Its buffers are bound once all is found
/// right. Throws ArgumentError or BuildError.
std::shared_ptr<const protocol::KernelCall> checkJob(const Access::JobState& job, const Access::GridState& grid);

} // namespace jcl::detail
