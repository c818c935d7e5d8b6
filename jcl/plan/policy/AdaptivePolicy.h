#pragma once

#include <jcl/plan/policy/ChunkScheduler.h>
#include <jcl/plan/policy/LayoutMapping.h>
#include <jcl/plan/policy/Prober.h>

#include <optional>

namespace jcl::plan {

/// The default policy, for a job that can split. A job of a loop follows the loop's strategy. Any other gets the
/// partition that should finish first, with its results brought back. A long job is then scheduled dynamically.
class AdaptivePolicy {
public:
    /// If it has neither a partition nor a setup, the job must wait and ask again.
    struct Decision {
        Partition partition = {};
        std::optional<ChunkScheduler::Setup> setup = {};
        std::vector<Probe> probes = {};   ///< To start before the job's own chunks.
        std::optional<double> askAt = {}; ///< When to ask again, if nothing else happens.
        std::optional<Prefetch> prefetch = {};
    };

    /// `mapping` belongs to the job. A review of the loop may change it.
    AdaptivePolicy(const GridView& grid, PolicyState& state, const JobView& job, LayoutMapping& mapping)
        : _grid(grid), _state(state), _job(job), _work(job.work()), _mapping(mapping) {}

    Decision decide();

private:
    [[nodiscard]] Decision whileUnknown() const;
    [[nodiscard]] Partition initialParts() const;
    [[nodiscard]] Partition earliestFinish() const;
    Decision carryOut(const Partition& partition);
    [[nodiscard]] double secondsOf(const Partition& partition) const;
    [[nodiscard]] bool worthScheduling(const Partition& partition) const;
    std::vector<Probe> probesOf(const std::set<DeviceId>& idle);
    [[nodiscard]] double awaitsNearerUntil() const;
    [[nodiscard]] bool mayGainFrom(DeviceId far) const;
    [[nodiscard]] bool iterates() const;
    [[nodiscard]] bool farAhead() const;
    [[nodiscard]] Speed speedOn(DeviceId device) const { return _grid.costs.speed(_work.key, device); }

    const GridView& _grid;
    PolicyState& _state;
    const JobView& _job;
    const Work& _work;
    LayoutMapping& _mapping;
    Partition _last;         // the layout's partition, if all its devices can run the job
    Partition _unaffordable; // probes that would be worth their input
};

} // namespace jcl::plan
