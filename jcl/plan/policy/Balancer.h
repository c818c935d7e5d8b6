#pragma once

#include <jcl/plan/geometry/Partition.h>
#include <jcl/plan/policy/JobView.h>

#include <limits>
#include <span>

namespace jcl::plan {

/// Predicts the times of a job's partitions and chooses the fastest, among devices whose speeds are known.
class Balancer {
public:
    /// `secondsPerItem` overrides the latest speeds of the devices that it lists.
    Balancer(const GridView& grid, const JobView& job, std::map<DeviceId, double> secondsPerItem = {});

    /// The partition that should finish first, transfers included: `last` if any, a new one, or a single device.
    /// `independent` says that the job could start at once, so that what is queued on a device counts.
    [[nodiscard]] Partition choose(std::span<const Candidate> known, const Partition& last, bool independent) const;

    /// The predicted time of the job with that partition.
    [[nodiscard]] double seconds(const Partition& partition, bool amortized) const;

    /// Whether dynamic scheduling beats the partition: the job is long, and moving its data would cost little.
    [[nodiscard]] bool worthScheduling(const Partition& partition) const;

    [[nodiscard]] double secondsPerUnit(DeviceId device) const;

private:
    [[nodiscard]] double mergeSeconds(const Partition& partition) const;
    [[nodiscard]] double cautiousSecondsPerUnit(DeviceId device) const;

    /// Whether all of the part's data fits on its device.
    [[nodiscard]] bool stays(const Part& part) const { return part.span.size() <= _job.find(part.device)->fitUnits; }
    [[nodiscard]] std::vector<Candidate> withoutCopyingCpus(std::span<const Candidate> known) const;
    [[nodiscard]] Partition share(std::span<const Candidate> known, bool withTransfers) const;
    [[nodiscard]] Partition withinMemory(std::span<const Candidate> known) const;

    const GridView& _grid;
    const JobView& _job;
    const Work& _work;
    const std::map<DeviceId, double> _secondsPerItem;
    double _fastest = std::numeric_limits<double>::infinity(); // seconds for a unit
};

} // namespace jcl::plan
