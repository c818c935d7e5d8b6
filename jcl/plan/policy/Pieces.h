#pragma once

#include <jcl/plan/policy/JobView.h>

namespace jcl::plan {

/// Cuts a device's share into launches, in their order: so that they fit its memory, overlap with their transfers and
/// show progress. Where only its edges lack data, the interior comes first.
std::vector<Chunk> piecesOf(const GridView& grid, const Work& work, const Candidate& candidate, Interval share);

} // namespace jcl::plan
