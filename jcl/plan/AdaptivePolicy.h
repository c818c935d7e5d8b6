#pragma once

#include <jcl/plan/DynamicRun.h>
#include <jcl/plan/LayoutMapping.h>

#include <optional>

namespace jcl::plan {

/// The adaptive policy: decides whether a job keeps its data's layout, gets a new partition, or is dealt out.
class AdaptivePolicy {
public:
    /// With neither a partition nor terms, it is too early to tell.
    struct Decision {
        Partition partition = {};
        std::optional<DynamicRun::Setup> setup = {};
    };

    /// `mapping` is the job's. A review may change it.
    AdaptivePolicy(World& world, Task& task, const EligibleDevices& eligible, LayoutMapping& mapping);

    /// It may start probes.
    Decision decide();

private:
    Decision whileUnknown();
    Decision anew();
    void probe(const Balancer& balancer, const Partition& partition, const std::set<DeviceId>* excluded);

    [[nodiscard]] Partition initialParts() const;
    [[nodiscard]] bool iterates() const;
    [[nodiscard]] bool independent() const;
    [[nodiscard]] bool farAhead() const;

    World& _world;
    Task& _task;
    const EligibleDevices& _eligible;
    const Work& _work;
    std::vector<Candidate> _known;
    LayoutMapping& _mapping;
    Partition _last; // the layout's, if all its devices can run the job
};

} // namespace jcl::plan
