#pragma once

#include <jcl/plan/memory/Memory.h>

namespace jcl::plan {

/// What some bytes of a buffer hold at one place in the plan, kept in the client.
class Snapshot {
public:
    /// With `copied` false the contents do not matter, and come back spoiled. Otherwise the client must be a holder of
    /// all that is neither spoiled nor a filling.
    static std::vector<Snapshot> take(Memory& memory, const PlannerOptions& options, BufferId buffer, Interval bytes,
                                      bool copied);

    /// Copies the client's bytes, once they are there, into a new buffer of the planner's own.
    static BufferId copyOf(Memory& memory, const PlannerOptions& options, BufferId buffer, Interval bytes);

    /// Puts the bytes into that buffer, which may be another of the same size.
    void restore(Memory& memory, BufferId into) const;

    /// Frees its copy, after the instructions that use it.
    void drop(Memory& memory) const;

    BufferId buffer;
    Interval bytes;

private:
    Snapshot(BufferId of, Interval run) : buffer(of), bytes(run) {}

    BufferId _copy;          // if it has one
    Directory::Entry _state; // otherwise
};

} // namespace jcl::plan
