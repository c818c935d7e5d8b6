#pragma once

#include <jcl/plan/policy/ChunkScheduler.h>
#include <jcl/plan/policy/LayoutMapping.h>
#include <jcl/plan/policy/Prober.h>

#include <optional>

namespace jcl::plan {

/// The default policy. Decides whether a job keeps its data's layout, is repartitioned, or is scheduled dynamically.
class AdaptivePolicy {
public:
    /// If it has neither a partition nor a setup, the job must wait and ask again.
    struct Decision {
        Partition partition = {};
        std::optional<ChunkScheduler::Setup> setup = {};
        std::vector<Probe> probes = {}; ///< To start before the job's own chunks.
    };

    /// `mapping` belongs to the job. A review of the layout may change it.
    AdaptivePolicy(const GridView& grid, PolicyState& state, const JobView& job, LayoutMapping& mapping);

    Decision decide();

private:
    Decision choose();
    Decision whileUnknown();
    Decision anew();
    void probe(const Balancer& balancer, const Partition& partition, const std::set<DeviceId>* excluded);

    [[nodiscard]] Partition initialParts() const;
    [[nodiscard]] bool iterates() const;
    [[nodiscard]] bool independent() const;
    [[nodiscard]] bool farAhead() const;

    const GridView& _grid;
    PolicyState& _state;
    const JobView& _job;
    const Work& _work;
    std::vector<Candidate> _known;
    LayoutMapping& _mapping;
    std::vector<Probe> _probes;
    Partition _last; // the layout's partition, if all its devices can run the job
};

} // namespace jcl::plan
