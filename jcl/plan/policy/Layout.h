#pragma once

#include <jcl/plan/geometry/Partition.h>
#include <jcl/plan/policy/GridView.h>

namespace jcl::plan {

/// How the slices of some buffers lie on the devices: the partition of the job that made it, in that job's steps.
///
/// Jobs that iterate keep it. It is reviewed now and then, at the kernel that takes longest.
class Layout {
public:
    /// It is not `exact` where a dealer may have left it.
    Layout(const GridView& grid, std::uint64_t number, const Work& work, const Partition& partition, bool exact);

    [[nodiscard]] bool exact() const { return _exact; }

    /// Whether measured speeds have chosen it.
    [[nodiscard]] bool measured() const { return _measured; }

    /// Notes a job that should take so long. Returns whether it is time to look for a better partition. A job over a
    /// `part` of the layout has a say only if it takes far longer than those over all of it.
    bool dueForReview(const GridView& grid, const Work& work, double seconds, bool part);

    /// The seconds per item of its devices since the last review that it passed.
    [[nodiscard]] std::map<DeviceId, double> speeds(const GridView& grid) const;

    /// Ends a review, in which another partition promised to save that part of the time. Returns whether to give up
    /// the layout: only if that is more than noise explains, and the last review found a better one too.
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
    std::map<DeviceId, Speed> _before; // of that kernel
    bool _heaviestIsPart = false;
    bool _beaten = false;
};

} // namespace jcl::plan
