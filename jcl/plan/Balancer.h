#pragma once

#include <jcl/plan/Suitability.h>
#include <jcl/plan/World.h>

#include <span>

namespace jcl::plan {

/// The adaptive policy's choice for one job, among devices whose speeds are known.
class Balancer {
public:
    Balancer(World& world, const Work& work) : _world(world), _work(work) {}

    /// The partition that should finish first, transfers included: the last one, a new one, or a single device.
    /// `independent` says that the job could start at once, so that what is queued on a device counts.
    [[nodiscard]] Partition choose(std::span<const Candidate> known, bool independent) const;

    /// How long it should take.
    [[nodiscard]] double seconds(const Partition& partition, bool amortized) const;

    /// Whether dealing beats the partition: the job is long, and would lose little by leaving its data's layout.
    [[nodiscard]] bool worthDealing(const Partition& partition) const;

    [[nodiscard]] double secondsPerUnit(DeviceId device) const;

private:
    [[nodiscard]] std::vector<Candidate> withoutCrowding(std::span<const Candidate> known) const;
    [[nodiscard]] Partition share(std::span<const Candidate> known, bool withTransfers) const;

    World& _world;
    const Work& _work;
};

} // namespace jcl::plan
