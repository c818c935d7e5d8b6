#pragma once

#include <jcl/plan/commands/PlanCache.h>
#include <jcl/plan/commands/Task.h>
#include <jcl/plan/memory/Memory.h>
#include <jcl/plan/policy/PolicyState.h>

namespace jcl::plan {

/// Plans a host access: fetches the bytes to the client, and orders the access among their other uses.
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

/// Plans a fill. Only the directory changes: a window is filled later, when it needs the bytes.
class FillPlan final : public Task {
public:
    FillPlan(Memory& memory, PolicyState& policies, PlanCache& plans, const FillBuffer& command,
             const TrackedCommand& given);

    void advance() override;

private:
    Memory& _memory;
    PolicyState& _policies;
    PlanCache& _plans;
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

/// Compares a buffer's bytes with those that the application once read. It stays unplanned until it has the answer, so
/// that nothing later is shown before then.
class VerifyPlan final : public Task {
public:
    VerifyPlan(Memory& memory, Schedule& schedule, const VerifyRead& command, const TrackedCommand& given);

    void advance() override;

private:
    void spoil() override { planned = true; }

    Memory& _memory;
    Schedule& _schedule;
    const VerifyRead _command;
};

} // namespace jcl::plan
