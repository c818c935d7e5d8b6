#pragma once

#include <jcl/plan/model/Tuning.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

namespace jcl::plan {

/// How fast one device has run one kind of job. Recent runs count most.
struct Speed {
    double items = 0;
    double seconds = 0;
    std::uint64_t lastItems = 0;
    double lastSeconds = 0;
    double measuredAt = 0;
    double noise = 0.1;     ///< The usual relative difference between a run and its prediction.
    std::uint64_t runs = 0; ///< In this grid. With none, what is known comes from the history.
    double steadyItems = 0; ///< Like `items`, but of many runs, since the speed last changed.
    double steadySeconds = 0;
    double steadyRuns = 0;
    int surprises = 0; ///< How many runs in a row were far slower than the mean, or if negative far faster.

    [[nodiscard]] bool known() const { return items > 0; }
    [[nodiscard]] double secondsPerItem() const { return known() ? seconds / items : 0; }
    /// Hardly follows noise, but does follow a lasting change.
    [[nodiscard]] double meanSecondsPerItem() const {
        return steadyItems > 0 ? steadySeconds / steadyItems : secondsPerItem();
    }
    /// The relative standard error of that mean.
    [[nodiscard]] double error() const { return noise / std::sqrt(std::max(steadyRuns, 1.0)); }

    /// Whether a run was far slower than predicted, but by no more than touching new memory or a disturbance explains.
    [[nodiscard]] bool isOutlier(std::uint64_t moreItems, double moreSeconds) const;

    void add(std::uint64_t moreItems, double moreSeconds, double now);
};

/// Compares a device's speed in a share of a job with its speed in all of it. They differ if the devices share cores or
/// memory, if a share cannot fill the device, or if the work is uneven.
class Interference {
public:
    struct SecondsPerItem {
        double alone;
        double inShare;
    };

    void add(bool isShare, std::uint64_t items, double seconds, double now);

    /// None unless they clearly differ.
    [[nodiscard]] std::optional<SecondsPerItem> speeds(const Tuning& tuning, double now) const;

private:
    [[nodiscard]] double secondsAlone() const;

    Speed _alone;
    Speed _inShare;
    bool _isShare = false; // the last run
    double _ratio = 1;     // holds on while the work or the device's load drifts
    double _comparedAt = 0;
};

} // namespace jcl::plan
