#pragma once

#include <jcl/access/Path.h>

namespace jcl::access {

/// Bounds the counter of each loop, and the values that it carries, where it can. Each bound is guessed, and then
/// proved.
void boundLoops(LaunchContext& launch);

/// About how often a work-item runs the innermost of its loops.
double roundsOf(const LaunchContext& launch);

} // namespace jcl::access
