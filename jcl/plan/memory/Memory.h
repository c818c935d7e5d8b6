#pragma once

#include <jcl/plan/memory/Allocator.h>
#include <jcl/plan/memory/SpareBuffers.h>

namespace jcl::plan {

/// The parts of the planner that manage memory. They alone change which window holds which bytes.
struct Memory {
    Memory(const PlannerOptions& options, const Members& members, const CostModel& costs, Schedule& schedule,
           BufferObserver& observer)
        : windows(members, schedule, observer), peers(options, members, schedule, costs),
          mover(schedule, windows, peers, Router(options, members, windows, peers, costs, observer)),
          allocator(members, windows, mover), spares(members, windows) {}
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;

    WindowTable windows;
    Peers peers;
    Mover mover;
    Allocator allocator;
    SpareBuffers spares;
};

} // namespace jcl::plan
