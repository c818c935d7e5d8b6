#pragma once

#include <algorithm>
#include <utility>

namespace jcl::plan {

/// The planner's time in seconds, which moves only with the log.
struct Clock {
    double now = 0;
    double worked = 0; ///< The total time during which jobs have run. Measured speeds age by this clock.
    double lastJobEnd = 0;

    void jobEnded(double submittedAt) { worked += now - std::max(submittedAt, std::exchange(lastJobEnd, now)); }
};

} // namespace jcl::plan
