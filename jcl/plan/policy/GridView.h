#pragma once

#include <jcl/plan/model/CostModel.h>
#include <jcl/plan/model/PlannerOptions.h>
#include <jcl/plan/policy/PolicyState.h>

namespace jcl::plan {

/// The read-only view of the grid that a policy gets. A policy returns its decision to the job's `JobPlan`.
struct GridView {
    const PlannerOptions& options;
    const Clock& clock;
    const Members& members;
    const CostModel& costs;
    const Schedule& schedule;
    const WindowTable& windows;
    const PolicyState& policies;
};

} // namespace jcl::plan
