#pragma once

#include <jcl/plan/Task.h>
#include <jcl/plan/World.h>

namespace jcl::plan {

/// A copy of rows. It is one instruction, which reads all from the first row to the last at both ends.
class BoxPlan final : public Task {
public:
    BoxPlan(World& world, const protocol::CopyBox& command, const TrackedCommand& given);

    void advance() override;

private:
    [[nodiscard]] DeviceId place() const;
    void spoil() override;

    World& _world;
    const protocol::CopyBox _command;
    const Interval _source;
    const Interval _target;
};

} // namespace jcl::plan
