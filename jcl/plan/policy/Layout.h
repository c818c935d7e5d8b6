#pragma once

#include <jcl/plan/geometry/Partition.h>
#include <jcl/plan/policy/GridView.h>

namespace jcl::plan {

/// How the slices of some buffers lie on the devices: the partition of the job that created the layout, in its steps.
///
/// Iterating jobs keep the layout. It is reviewed now and then, using the times of the kernel that takes longest.
class Layout {
public:
    /// The layout is not `exact` if dynamic scheduling may have departed from the partition.
    Layout(const GridView& grid, std::uint64_t number, const Work& work, const Partition& partition, bool exact);

    [[nodiscard]] bool exact() const { return _exact; }

    /// Whether the partition came from measured speeds.
    [[nodiscard]] bool measured() const { return _measured; }

    /// Records a job that should take `seconds`. Returns whether it is time to look for a better partition. A job over
    /// only a `part` of the layout matters only if it takes far longer than the jobs over all of it.
    bool dueForReview(const GridView& grid, const Work& work, double seconds, bool part);

    /// Each device's seconds per item, since the last review that found no better partition.
    [[nodiscard]] std::map<DeviceId, double> speeds(const GridView& grid) const;

    /// Ends a review in which another partition promised to save the fraction `gain` of the time. Returns whether to
    /// give up the layout: only if the gain exceeds the noise, and the previous review found a better partition too.
    bool reviewed(const GridView& grid, double gain);

private:
    friend class LayoutMapping;
    void startMeasuring(const GridView& grid);

    const std::uint64_t _number;
    const bool _exact;
    const bool _measured;
    const std::uint64_t _steps;
    std::uint64_t _unitSteps;
    Partition _parts; // in steps
    const double _madeAt;
    double _reviewedAt;
    SpeedKey _heaviest;
    double _heaviestSeconds = 0;
    std::map<DeviceId, Speed> _before; // the speeds of `_heaviest` when measuring began
    bool _heaviestIsPart = false;
    bool _beaten = false;
};

} // namespace jcl::plan
