#pragma once

#include <jcl/plan/Partition.h>
#include <jcl/plan/World.h>

namespace jcl::plan {

/// How the jobs over some buffers share their range, and so where the slices of those buffers lie.
///
/// Jobs that iterate keep it. It is reviewed now and then, at the kernel that takes longest.
class Layout {
public:
    /// It is not `exact` where a dealer may have left it.
    Layout(World& world, const Work& work, const Partition& partition, bool exact);

    /// The newest among the call's sliced buffers. Null if they have none.
    static std::shared_ptr<Layout> of(World& world, const KernelCall& call);

    /// The same shares of this work, to the nearest unit.
    [[nodiscard]] Partition partitionFor(const Work& work) const;

    /// Rounds the shares to the work's units, if those are larger than any so far, so that all kernels can agree.
    void coarsen(const Work& work);

    [[nodiscard]] bool exact() const { return _exact; }

    /// Notes a job that should take so long. Returns whether it is time to look for a better partition.
    bool dueForReview(const World& world, const Work& work, double seconds);

    /// The seconds per item of its devices since the last review that it passed.
    [[nodiscard]] std::map<DeviceId, double> speeds(const World& world) const;

    /// Ends a review, in which another partition promised to save that part of the time. Returns whether to give up
    /// the layout: only if that is more than noise explains, and the last review found a better one too.
    bool reviewed(const World& world, double gain);

private:
    void startMeasuring(const World& world);

    const std::uint64_t _number;
    const bool _exact;
    const std::uint64_t _steps;
    std::uint64_t _unitSteps;
    Partition _parts; // in steps
    const double _madeAt;
    double _reviewedAt;
    SpeedKey _heaviest;
    double _heaviestSeconds = 0;
    std::map<DeviceId, Speed> _before; // of that kernel
    bool _beaten = false;
};

} // namespace jcl::plan
