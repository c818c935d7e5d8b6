#pragma once

#include <jcl/plan/ChunkPlanner.h>

namespace jcl::plan {

/// Cuts a device's share into launches, in their order: so that they fit its memory, overlap with their transfers and
/// show progress. Where only its edges lack data, the interior comes first.
std::vector<ChunkPlanner::Chunk> piecesOf(World& world, const Work& work, const Candidate& candidate, Interval share);

} // namespace jcl::plan
