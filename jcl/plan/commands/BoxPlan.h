#pragma once

#include <jcl/plan/commands/Task.h>
#include <jcl/plan/memory/Memory.h>
#include <jcl/plan/policy/PolicyState.h>

namespace jcl::plan {

/// Plans a `CopyBox` as one instruction, which depends on all bytes from the first row to the last in both buffers.
class BoxPlan final : public Task {
public:
    BoxPlan(const Members& members, Memory& memory, PolicyState& policies, const protocol::CopyBox& command,
            const TrackedCommand& given);

    void advance() override;

private:
    [[nodiscard]] Location place() const;
    void spoil() override;

    const Members& _members;
    Memory& _memory;
    PolicyState& _policies;
    const protocol::CopyBox _command;
    const Interval _source;
    const Interval _target;
};

} // namespace jcl::plan
