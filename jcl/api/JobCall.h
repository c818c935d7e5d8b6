#pragma once

#include <jcl/api/Access.h>
#include <jcl/plan/Work.h>

namespace jcl::detail {

/// Turns a job into a call for that grid, waiting for a build if need be. Its buffers are bound once all is found
/// right. Throws ArgumentError or BuildError.
CheckedJob checkJob(const Access::JobState& job, const Access::GridState& grid);

/// The call in units, with a group that all its devices can run.
plan::Work workOf(const std::shared_ptr<const protocol::KernelCall>& call, const Access::GridState& grid);

/// Names the job in a message.
std::string labelOf(const Access::JobState& job);

/// Names an argument in a message.
std::string labelOf(const protocol::KernelCall& call, std::size_t index);

} // namespace jcl::detail
