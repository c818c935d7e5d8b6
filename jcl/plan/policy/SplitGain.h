#pragma once

#include <jcl/plan/policy/GridView.h>

namespace jcl::plan {

/// What the best split would save a call that has run whole so far, if devices that have not been timed are as fast as
/// their power suggests. A call that belongs to a loop is priced with all of it.
struct SplitGain {
    SplitGain() = default;
    /// `call` is as it would be for splitting. It takes about `seconds`, and its loop is expected to last for `rounds`.
    SplitGain(const GridView& grid, const std::shared_ptr<const KernelCall>& call, double seconds, double rounds);

    double fraction = 0;      ///< Of the time of the launches that can split.
    double secondsPerJob = 0; ///< On average.
    double outlay = 0;        ///< Seconds that a loop loses once, by spreading its data and gathering it.
    bool isOfLoop = false;
    double ownSeconds = 0; ///< About how long the pricing has taken.
};

} // namespace jcl::plan
