#pragma once

#include <jcl/plan/policy/JobView.h>

namespace jcl::plan {

/// Cuts a device's share into launches that fit its memory, overlap with their transfers and show progress, and returns
/// them in order. If only the edges of the share lack data, the interior comes first.
std::vector<Chunk> piecesOf(const GridView& grid, const Work& work, const Candidate& candidate, Interval share);

} // namespace jcl::plan
