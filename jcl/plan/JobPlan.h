#pragma once

#include <jcl/plan/Deal.h>
#include <jcl/plan/Fit.h>

#include <optional>

namespace jcl::plan {

/// One job from its command to its outcome: partitioned at once, or dealt out as its chunks end.
class JobPlan final : public Task {
public:
    JobPlan(World& world, const RunJob& command, const Order& given);

    void advance() override;
    void sendHome(const Claim& claim, TaskId reader) override;
    void launchEnded(InstructionId id, const Flight& flight, double seconds) override;
    void memberJoined(DeviceId device) override;
    void memberLeaves(DeviceId device, const std::string& reason) override;
    void memberLost(DeviceId device, const FailurePointer& failure) override;
    void conclude() override;
    [[nodiscard]] Partials* partials() override { return _call->reduces() ? &_partials : nullptr; }
    [[nodiscard]] double progress() const override;

private:
    void decide();
    void decideAdaptively();
    void decideByPolicy();
    [[nodiscard]] std::optional<std::vector<Weight>> weights();
    void dealInChunks();
    void deal(Deal::Terms terms);
    void run(const Partition& partition);
    [[nodiscard]] Partition steadied(Partition measured);
    void noteUses();
    void exclude(DeviceId device, const std::string& reason);
    void spoil() override;
    [[nodiscard]] std::string whyIdle(DeviceId device) const;

    [[nodiscard]] const Work& work() const { return _roster.work(); }

    World& _world;
    const std::shared_ptr<const KernelCall> _call;
    const bool _sharesOnly;
    const double _submittedAt;
    Roster _roster;
    Partials _partials{_world, *this, _roster};
    std::vector<std::shared_ptr<std::byte>> _memory; // which launches in place keep alive
    std::optional<Deal> _deal;
    Fit _fit;
    std::uint64_t _itemsDone = 0;
};

} // namespace jcl::plan
