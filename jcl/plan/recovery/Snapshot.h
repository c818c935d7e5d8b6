#pragma once

#include <jcl/plan/memory/Memory.h>

namespace jcl::plan {

/// A copy, kept in the client, of what some bytes of a buffer hold at one point in the plan.
class Snapshot {
public:
    /// If `copied` is false the contents do not matter, and are restored as spoiled. Otherwise the client must hold
    /// every byte that is not spoiled and has no fill pattern.
    static std::vector<Snapshot> take(Memory& memory, const Schedule& schedule, const PlannerOptions& options,
                                      BufferId buffer, Interval bytes, bool copied);

    /// Copies the client's bytes, once they are there, into a new buffer of the planner's own.
    static BufferId copyOf(Memory& memory, const PlannerOptions& options, BufferId buffer, Interval bytes);

    /// Puts the bytes back into `into`, which is the original buffer or another of the same size.
    void restore(Memory& memory, BufferId into) const;

    /// Frees its copy, after the instructions that use it.
    void drop(Memory& memory) const;

    BufferId buffer;
    Interval bytes;

private:
    Snapshot(BufferId of, Interval run) : buffer(of), bytes(run) {}

    BufferId _copy;          // holds the bytes, if they were copied
    Directory::Entry _state; // otherwise, their fill pattern or failure
};

} // namespace jcl::plan
