#pragma once

#include <jcl/plan/policy/GridView.h>
#include <jcl/plan/policy/JobView.h>

#include <unordered_map>

namespace jcl::plan {

/// Remembers where short jobs ran as one launch, so that a job which repeats one is not assessed and placed again. Its
/// values may differ, but not its kernel, range, buffers or footprints.
class PlanCache {
public:
    struct Plan {
        Work work; ///< With the earlier job's call.
        Candidate candidate;
        Placement::Reason reason;
        double madeAt;
    };

    /// Does nothing for a job that is long, or that needs more than its launch.
    void add(const GridView& grid, const Work& work, const Candidate& candidate, Placement::Reason reason);

    /// Null if there is none. It may be out of date; see `holds`.
    [[nodiscard]] std::shared_ptr<const Plan> find(const KernelCall& call) const;

    /// Whether the plan is recent, its device is present, and the job's data has not moved from there.
    [[nodiscard]] static bool holds(const GridView& grid, const Plan& plan, const Claims& claims);

private:
    std::unordered_map<std::size_t, std::shared_ptr<const Plan>> _plans; // by a hash of the kernel and the buffers
};

} // namespace jcl::plan
