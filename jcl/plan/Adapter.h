#pragma once

#include <jcl/plan/Balancer.h>
#include <jcl/plan/Deal.h>
#include <jcl/plan/Layout.h>

#include <optional>

namespace jcl::plan {

/// The adaptive policy: decides whether a job keeps its data's layout, gets a new partition, or is dealt out.
class Adapter {
public:
    /// With neither a partition nor terms, it is too early to tell.
    struct Decision {
        Partition partition = {};
        std::shared_ptr<Layout> layout = {}; ///< Of the data so far.
        std::optional<Deal::Terms> terms = {};
    };

    Adapter(World& world, Task& task, const Roster& roster);

    /// It may start probes.
    Decision decide();

private:
    Decision whileUnknown();
    Decision keepOrMove();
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
    std::shared_ptr<Layout> _layout;
    Partition _last; // the layout's, if all its devices can run the job
};

} // namespace jcl::plan
