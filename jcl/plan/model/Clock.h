#pragma once

#include <algorithm>
#include <utility>

namespace jcl::plan {

/// The planner's time in seconds, which moves only with the log.
struct Clock {
    double now = 0;
    double worked = 0; ///< The total time during which jobs have run. Measured speeds age by this clock.
    double busy = 0;   ///< The total time during which any command has been unfinished.
    double lastJobSubmitted = 0;
    double lastJobEnd = 0;

    /// Whether no other job has been submitted, or has ended, since this one was submitted.
    [[nodiscard]] bool isOnlyJob(double submittedAt) const {
        return std::max(lastJobSubmitted, lastJobEnd) <= submittedAt;
    }

    /// Returns the seconds by which the job adds to `worked`.
    double jobEnded(double submittedAt) {
        const double seconds = now - std::max(submittedAt, std::exchange(lastJobEnd, now));
        worked += seconds;
        return seconds;
    }
};

} // namespace jcl::plan
