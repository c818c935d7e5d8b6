#pragma once

#include <jcl/api/Internals.h>
#include <jcl/plan/geometry/Work.h>

namespace jcl::detail {

/// Turns a job into a call for that grid, waiting for a build if necessary. The job's buffers are bound only after its
/// arguments have been checked. A call `forShares` is cut along its last dimension. Throws ArgumentError or BuildError.
CheckedJob checkJob(const Internals::JobState& job, const Internals::GridState& grid, bool forShares = false);

/// The call divided into units, with a group size that all its devices can run.
plan::Work workOf(const std::shared_ptr<const protocol::KernelCall>& call, const Internals::GridState& grid);

std::string labelOf(const Internals::JobState& job);

std::string labelOf(const protocol::KernelCall& call, std::size_t index);

} // namespace jcl::detail
