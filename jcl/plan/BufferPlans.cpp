#include <jcl/plan/BufferPlans.h>

namespace jcl::plan {

using AccessKind = HostAccess::Kind;

HostAccessPlan::HostAccessPlan(World& world, const HostAccess& command, const TrackedCommand& given)
    : Task(command.task, given), _world(world), _command(command) {
    claims.push_back(
        {command.buffer, command.bytes, command.kind != AccessKind::Read, command.kind == AccessKind::Write});
}

void HostAccessPlan::blockedBy(Task& earlier) {
    if (_command.kind != AccessKind::Write)
        earlier.fetchToClient(claims.front(), id());
}

void HostAccessPlan::advance() {
    planned = true;
    BufferRecord& buffer = _world.windows.buffer(_command.buffer);
    Window& host = *buffer.host;
    const Interval bytes = _command.bytes;
    const Owner owner{id(), true};
    if (2 * bytes.size() >= host.bytes.size()) {
        buffer.jobsSinceHostAccess = 0;
        buffer.regret = _command.kind == AccessKind::Read ? buffer.regret : 0;
        buffer.changes = _command.kind == AccessKind::Read ? buffer.changes : 0;
    }

    WindowTable::InstructionBuilder access(_world.windows, {.device = hostDevice, .owner = owner});
    if (_command.kind == AccessKind::Write) {
        access.writes(host, bytes).issue(GrantAccess{id()});
        buffer.directory.written(bytes, host.id, id(), _world.oldestTask);
        return;
    }
    const FailurePointer spoiled = _world.mover.fetch(host, bytes, {owner});
    access.reads(host, bytes);
    if (_command.kind == AccessKind::Reclaim) {
        access.follows(host, bytes);
        buffer.directory.keepOnly(bytes, host.id);
    }
    const InstructionId turn = access.issue(GrantAccess{id()});
    if (spoiled)
        _world.schedule.fail({turn}, spoiled);
}

/// A filling repeats from the buffer's first byte on.
static FillPattern fillingFor(const FillBuffer& command) {
    std::string pattern = command.pattern;
    std::ranges::rotate(pattern, pattern.end() - static_cast<std::ptrdiff_t>(command.bytes.begin % pattern.size()));
    return fillingOf(pattern);
}

FillPlan::FillPlan(World& world, const FillBuffer& command, const TrackedCommand& given)
    : Task(command.task, given), _world(world), _filling(fillingFor(command)) {
    claims.push_back({command.buffer, command.bytes, true, true});
}

void FillPlan::advance() {
    planned = true;
    _world.windows.buffer(claims.front().buffer)
        .directory.filled(claims.front().bytes, _filling, id(), _world.oldestTask);
}

DropPlan::DropPlan(World& world, const DropBuffer& command, const TrackedCommand& given)
    : Task({}, given), _world(world) {
    claims.push_back({command.buffer, {0, UINT64_MAX}, true});
}

void DropPlan::advance() {
    planned = true;
    _world.windows.dropBuffer(claims.front().buffer);
}

} // namespace jcl::plan
