#pragma once

#include <jcl/plan/commands/Task.h>
#include <jcl/plan/memory/Memory.h>
#include <jcl/plan/policy/PolicyState.h>

namespace jcl::plan {

/// The application's turn at a buffer: brings the bytes home, and orders the turn among their other uses.
class HostAccessPlan final : public Task {
public:
    HostAccessPlan(Memory& memory, Schedule& schedule, PolicyState& policies, const HostAccess& command,
                   const TrackedCommand& given);

    void advance() override;
    void blockedBy(Task& earlier) override;

private:
    Memory& _memory;
    Schedule& _schedule;
    PolicyState& _policies;
    const HostAccess _command;
};

/// A fill. It changes only the directory: a window makes the bytes when it needs them.
class FillPlan final : public Task {
public:
    FillPlan(WindowTable& windows, const FillBuffer& command, const TrackedCommand& given);

    void advance() override;

private:
    WindowTable& _windows;
    FillPattern _fillPattern;
};

/// Frees a buffer's windows once no earlier command needs them. It has no outcome.
class DropPlan final : public Task {
public:
    DropPlan(WindowTable& windows, const DropBuffer& command, const TrackedCommand& given);

    void advance() override;

private:
    WindowTable& _windows;
};

} // namespace jcl::plan
