#pragma once

#include <jcl/plan/memory/Schedule.h>
#include <jcl/plan/model/Member.h>
#include <jcl/plan/model/PlannerOptions.h>

namespace jcl::plan {

/// Finds the jobs that have run past their time limits, and the executors that are stuck in a cancelled job.
///
/// A job counts as running while one of its launches is the oldest on its device, and has its input.
class Watchdog {
public:
    Watchdog(const PlannerOptions& options, const Clock& clock, Members& members, Schedule& schedule)
        : _longestTick(options.longestTick), _clock(clock), _members(members), _schedule(schedule) {}

    void limit(TaskId task, double seconds);
    void cancelled(TaskId task);
    void ended(TaskId task) { _left.erase(task); }

    /// Returns the jobs whose time is up, and dismisses stuck executors. Asks for ticks while anything is watched.
    std::vector<TaskId> look();

private:
    void resume();

    const double _longestTick;
    const Clock& _clock;
    Members& _members;
    Schedule& _schedule;
    std::map<TaskId, double> _left;     // the seconds left of each job's limit
    std::map<TaskId, double> _stopping; // cancelled jobs, each with the end of its grace period
    double _lookedAt = 0;
};

} // namespace jcl::plan
