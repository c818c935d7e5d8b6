#pragma once

#include <jcl/plan/World.h>

namespace jcl::plan {

/// Finds the jobs that have run past their limits, and the executors that are stuck in a cancelled one.
///
/// A job counts as running while one of its launches is the oldest on its device, and has its input.
class Watchdog {
public:
    explicit Watchdog(World& world) : _world(world) {}

    void limit(TaskId task, double seconds);
    void cancelled(TaskId task);
    void ended(TaskId task) { _left.erase(task); }

    /// Returns the jobs whose time is up, and asks to dismiss executors. It wants ticks while it has anything to watch.
    std::vector<TaskId> look();

private:
    void resume();

    World& _world;
    std::map<TaskId, double> _left;     // of each job's limit
    std::map<TaskId, double> _stopping; // with the time until which its launches may end by themselves
    double _lookedAt = 0;
};

} // namespace jcl::plan
