#pragma once

#include <jcl/plan/commands/PlanCache.h>
#include <jcl/plan/commands/Task.h>
#include <jcl/plan/memory/Memory.h>
#include <jcl/plan/policy/PolicyState.h>

namespace jcl::plan {

/// Plans a `CopyBuffers`. Each copy is made within one location, after its source has been fetched there.
class CopyPlan final : public Task {
public:
    CopyPlan(const Members& members, Memory& memory, PolicyState& policies, PlanCache& plans,
             const CopyBuffers& command, const TrackedCommand& given);

    void advance() override;
    void memberLost(DeviceId device, const FailurePointer& failure) override;

private:
    using Piece = CopyBuffers::Piece;

    /// Adjacent bytes of a piece's source that are copied at one location and have one fill pattern, or none.
    struct Run {
        Interval bytes;
        Location location;
        FillPattern fillPattern;
    };

    /// Copies straight from one pinned window into another, and returns whether it could.
    bool copyBetweenPins(const Piece& piece);
    void download(const Piece& piece);
    [[nodiscard]] std::vector<Run> runsOf(const Piece& piece);
    [[nodiscard]] Location placeFor(const Piece& piece, const Directory::Entry& entry, Location previous) const;
    void refill(const Piece& piece, const Run& run);
    void copyOn(Location place, const Piece& piece, Interval bytes);
    void spoil() override;

    const Members& _members;
    Memory& _memory;
    PolicyState& _policies;
    PlanCache& _plans;
    std::vector<Piece> _pieces;
    std::size_t _receivers = 1; // how many pieces read the same source bytes
};

} // namespace jcl::plan
