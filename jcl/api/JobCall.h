#pragma once

#include <jcl/api/Internals.h>
#include <jcl/plan/geometry/Work.h>

namespace jcl::detail {

/// Turns a job into a call for that grid, waiting for a build if need be. Its buffers are bound once all is found
/// right. Throws ArgumentError or BuildError.
CheckedJob checkJob(const Internals::JobState& job, const Internals::GridState& grid);

/// The call in units, with a group that all its devices can run.
plan::Work workOf(const std::shared_ptr<const protocol::KernelCall>& call, const Internals::GridState& grid);

/// Names the job in a message.
std::string labelOf(const Internals::JobState& job);

/// Names an argument in a message.
std::string labelOf(const protocol::KernelCall& call, std::size_t index);

} // namespace jcl::detail
