#include <jcl/plan/commands/BufferPlans.h>

namespace jcl::plan {

using AccessKind = HostAccess::Kind;

HostAccessPlan::HostAccessPlan(Memory& memory, Schedule& schedule, PolicyState& policies, const HostAccess& command,
                               const TrackedCommand& given)
    : Task(command.task, given), _memory(memory), _schedule(schedule), _policies(policies), _command(command) {
    claims.push_back(
        {command.buffer, command.bytes, command.kind != AccessKind::Read, command.kind == AccessKind::Write});
}

void HostAccessPlan::blockedBy(Task& earlier) {
    if (_command.kind != AccessKind::Write)
        earlier.fetchToClient(claims.front(), id());
}

void HostAccessPlan::advance() {
    planned = true;
    Window& host = *_memory.windows.buffer(_command.buffer).host;
    const Interval bytes = _command.bytes;
    const Owner owner{id(), true};
    const bool writes = _command.kind == AccessKind::Write || _command.kind == AccessKind::Reclaim;
    if (2 * bytes.size() >= host.bytes.size())
        _policies.hostAccessed(_command.buffer, writes);
    _policies.loop.planned({writes ? PastCommand::Kind::Write : PastCommand::Kind::Read, _command.buffer, bytes});
    WindowTable::InstructionBuilder access(_memory.windows, {.owner = owner});
    if (_command.kind == AccessKind::Write) {
        access.writes(host, bytes).issue(GrantAccess{id()});
        _memory.windows.written(host, bytes, id());
        return;
    }
    const FailurePointer spoiled = _memory.mover.fetch(host, bytes, {owner});
    access.reads(host, bytes);
    if (tracked.lendsMemory())
        access.follows(host, bytes);
    if (_command.kind == AccessKind::Reclaim)
        _memory.windows.keepOnly(host, bytes);
    const InstructionId grant = access.issue(GrantAccess{id()});
    if (spoiled)
        _schedule.fail({grant}, spoiled);
}

/// The command's pattern, rotated so that it repeats from the buffer's first byte on.
static FillPattern fillPatternFor(const FillBuffer& command) {
    std::string pattern = command.pattern;
    std::ranges::rotate(pattern, pattern.end() - static_cast<std::ptrdiff_t>(command.bytes.begin % pattern.size()));
    return fillPatternOf(pattern);
}

FillPlan::FillPlan(Memory& memory, PolicyState& policies, PlanCache& plans, const FillBuffer& command,
                   const TrackedCommand& given)
    : Task(command.task, given), _memory(memory), _policies(policies), _plans(plans),
      _fillPattern(fillPatternFor(command)) {
    claims.push_back({command.buffer, command.bytes, true, true});
}

void FillPlan::advance() {
    planned = true;
    const Claim& claim = claims.front();
    _memory.windows.filled(claim.buffer, claim.bytes, _fillPattern, id());
    _policies.loop.planned({PastCommand::Kind::Fill, claim.buffer, claim.bytes});
    if (Window* pin = _plans.wantsPinned() ? _memory.windows.pinOf(claim.buffer) : nullptr)
        _plans.add(
            {tracked.command, _memory.windows.record([&] { _memory.mover.fetch(*pin, claim.bytes, {{id(), true}}); })});
}

DropPlan::DropPlan(WindowTable& windows, const DropBuffer& command, const TrackedCommand& given)
    : Task({}, given), _windows(windows) {
    claims.push_back({command.buffer, {0, UINT64_MAX}, true});
}

void DropPlan::advance() {
    planned = true;
    _windows.dropBuffer(claims.front().buffer);
}

VerifyPlan::VerifyPlan(Memory& memory, Schedule& schedule, const VerifyRead& command, const TrackedCommand& given)
    : Task(command.task, given), _memory(memory), _schedule(schedule), _command(command) {
    claims = {{command.buffer, command.bytes, false}, {command.seen, {0, command.bytes.size()}, false}};
    isBarrier = true;
}

void VerifyPlan::advance() {
    if (!std::exchange(_begun, true) && !outcome.failure) {
        Window& host = *_memory.windows.buffer(_command.buffer).host;
        if (const FailurePointer spoiled = _memory.mover.fetch(host, _command.bytes, {{id(), true}}))
            fail(spoiled);
        else
            _memory.mover.compare(host, _command.bytes, *_memory.windows.buffer(_command.seen).host, {id(), true});
    }
    planned = outcome.failure || _schedule.awaitedBy(id()) == 0;
}

} // namespace jcl::plan
