#pragma once

#include <jcl/plan/EligibleDevices.h>
#include <jcl/plan/Partition.h>

#include <limits>
#include <span>

namespace jcl::plan {

/// The adaptive policy's choice for one job, among devices whose speeds are known.
class Balancer {
public:
    /// `secondsPerItem` takes the place of the latest speeds, for the devices in it.
    Balancer(World& world, const EligibleDevices& eligible, std::map<DeviceId, double> secondsPerItem = {});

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
    [[nodiscard]] bool stays(const Part& part) const {
        return part.span.size() <= _eligible.find(part.device)->fitUnits;
    }
    [[nodiscard]] std::vector<Candidate> withoutCopyingCpus(std::span<const Candidate> known) const;
    [[nodiscard]] Partition share(std::span<const Candidate> known, bool withTransfers) const;
    [[nodiscard]] Partition withinMemory(std::span<const Candidate> known) const;

    World& _world;
    const EligibleDevices& _eligible;
    const Work& _work;
    const std::map<DeviceId, double> _secondsPerItem;
    double _fastest = std::numeric_limits<double>::infinity(); // seconds for a unit
};

} // namespace jcl::plan
