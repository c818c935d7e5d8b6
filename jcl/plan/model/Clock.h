#pragma once

#include <algorithm>
#include <utility>

namespace jcl::plan {

/// The planner's time in seconds, which moves only with the log.
struct Clock {
    double now = 0;
    double worked = 0; ///< The total time during which jobs have run. Measured speeds age by this clock.
    double busy = 0;   ///< The total time during which any command has been unfinished.
    double lastJobEnd = 0;
    double overhead = 0; ///< For reports: how much longer than their kernels the jobs since the last wait took.

    /// Returns the seconds by which the job adds to `worked`.
    double jobEnded(double submittedAt) {
        if (submittedAt >= lastJobEnd)
            overhead = 0;
        const double seconds = now - std::max(submittedAt, std::exchange(lastJobEnd, now));
        worked += seconds;
        return seconds;
    }
};

} // namespace jcl::plan
