#pragma once

#include <jcl/plan/policy/ChunkScheduler.h>
#include <jcl/plan/policy/LayoutMapping.h>
#include <jcl/plan/policy/Prober.h>

// The policies that a user can choose for splitting a job: even, proportional, and chunks of a fixed size.

namespace jcl::plan {

/// The probes that should start now, if the job's shares are to follow measured speeds.
std::vector<Probe> probesForShares(const GridView& grid, const JobView& job);

/// The weight of each suitable device's share. None while a needed probe is still running.
std::optional<std::vector<Weight>> weightsFor(const GridView& grid, const JobView& job);

/// Returns `measured`, or else the layout's partition on the same devices if that is about as good: speeds always
/// jitter.
Partition steadied(const GridView& grid, const JobView& job, const LayoutMapping& mapping, Partition measured);

ChunkScheduler::Sizes fixedChunkSizes(const JobView& job);

} // namespace jcl::plan
