#pragma once

#include <jcl/plan/policy/ChunkScheduler.h>
#include <jcl/plan/policy/LayoutMapping.h>
#include <jcl/plan/policy/Prober.h>

// The policies that a user can choose for splitting a job: even, proportional, and chunks of a fixed size.

namespace jcl::plan {

/// The probes that should start now, if the job's shares are to follow measured speeds.
std::vector<Probe> probesForShares(const GridView& grid, const JobView& job);

/// The weight of each suitable device's share. None while a probe that it needs is running.
std::optional<std::vector<Weight>> weightsFor(const GridView& grid, const JobView& job);

/// Measured speeds are never quite the same twice, so a layout on the same devices is kept until a review ends it.
Partition steadied(const GridView& grid, PolicyState& state, const JobView& job, LayoutMapping& mapping,
                   Partition measured);

ChunkScheduler::Sizes fixedChunkSizes(const JobView& job);

} // namespace jcl::plan
