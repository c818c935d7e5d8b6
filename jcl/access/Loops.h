#pragma once

#include <jcl/access/Path.h>

namespace jcl::access {

/// Bounds each loop's counter and carried values, where possible. Each bound is guessed, and then proved.
void boundLoops(LaunchContext& launch);

/// An estimate of how often a work-item runs the body of its busiest loop.
double iterationsOf(const LaunchContext& launch);

} // namespace jcl::access
