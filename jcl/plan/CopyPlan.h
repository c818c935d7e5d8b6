#pragma once

#include <jcl/plan/Task.h>
#include <jcl/plan/World.h>

namespace jcl::plan {

/// Copies between buffers. Each is made within one device or within the client, after the source has come there.
class CopyPlan final : public Task {
public:
    CopyPlan(World& world, const CopyBuffers& command, const TrackedCommand& given);

    void advance() override;
    void memberLost(DeviceId device, const FailurePointer& failure) override;

private:
    using Piece = CopyBuffers::Piece;

    /// Bytes of a piece's source that are all in one state.
    struct Run {
        Interval bytes;
        DeviceId device;
        FillPattern filling;
    };

    [[nodiscard]] std::vector<Run> runsOf(const Piece& piece);
    [[nodiscard]] DeviceId placeFor(const Piece& piece, const Directory::Entry& entry, DeviceId previous) const;
    void refill(const Piece& piece, const Run& run);
    void copyOn(DeviceId device, const Piece& piece, Interval bytes);
    void spoil() override;

    World& _world;
    std::vector<Piece> _pieces;
    std::size_t _receivers = 1; // the pieces that have one source
};

} // namespace jcl::plan
