#pragma once

#include <jcl/plan/geometry/Partition.h>
#include <jcl/plan/policy/JobView.h>

#include <limits>
#include <span>

namespace jcl::plan {

/// The adaptive policy's choice for one job, among devices whose speeds are known.
class Balancer {
public:
    /// `secondsPerItem` takes the place of the latest speeds, for the devices in it.
    Balancer(const GridView& grid, const JobView& job, std::map<DeviceId, double> secondsPerItem = {});

    /// The partition that should finish first, transfers included: `last` if any, a new one, or a single device.
    /// `independent` says that the job could start at once, so that what is queued on a device counts.
    [[nodiscard]] Partition choose(std::span<const Candidate> known, const Partition& last, bool independent) const;

    /// How long it should take.
    [[nodiscard]] double seconds(const Partition& partition, bool amortized) const;

    /// Whether dealing beats the partition: the job is long, and would lose little by leaving its data's layout.
    [[nodiscard]] bool worthScheduling(const Partition& partition) const;

    [[nodiscard]] double secondsPerUnit(DeviceId device) const;

private:
    [[nodiscard]] double cautiousSecondsPerUnit(DeviceId device) const;

    /// Whether its data can stay on its device.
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
