#pragma once

#include <jcl/plan/Deal.h>
#include <jcl/plan/Fit.h>

#include <optional>

namespace jcl::plan {

/// The adaptive policy: decides whether a job keeps its data's layout, gets a new partition, or is dealt out.
class Adapter {
public:
    /// With neither a partition nor terms, it is too early to tell.
    struct Decision {
        Partition partition = {};
        std::optional<Deal::Terms> terms = {};
    };

    /// `fit` is the job's. A review may change it.
    Adapter(World& world, Task& task, const Roster& roster, Fit& fit);

    /// It may start probes.
    Decision decide();

private:
    Decision whileUnknown();
    Decision anew();
    void probe(const Balancer& balancer, const Partition& partition, const std::set<DeviceId>* benched);

    [[nodiscard]] Partition homes() const;
    [[nodiscard]] bool iterates() const;
    [[nodiscard]] bool independent() const;
    [[nodiscard]] bool farAhead() const;

    World& _world;
    Task& _task;
    const Roster& _roster;
    const Work& _work;
    std::vector<Candidate> _known;
    Fit& _fit;
    Partition _last; // the layout's, if all its devices can run the job
};

} // namespace jcl::plan
