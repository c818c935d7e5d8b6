#include <jcl/plan/commands/BoxPlan.h>

#include <array>

namespace jcl::plan {

BoxPlan::BoxPlan(const Members& members, Memory& memory, PolicyState& policies, const CopyBox& command,
                 const TrackedCommand& given)
    : Task(command.task, given), _members(members), _memory(memory), _policies(policies), _command(command),
      _source{command.first, command.first + command.box.reach(command.box.from)},
      _target{command.at, command.at + command.box.reach(command.box.to)} {
    claims = {{command.from, _source, false}, {command.to, _target, true}};
}

/// Where to copy. The client is preferred if it holds the larger of the two spans and no device's copy gets outdated.
Location BoxPlan::place() const {
    const auto holds = [this](Location device, BufferId buffer, Interval bytes) {
        return _memory.windows.missingBytes(buffer, device, bytes) == 0;
    };
    if (!_command.device) {
        const bool gathers = _source.size() > _target.size();
        for (const DeviceId device : _members.present()) {
            const Member& member = _members[device];
            if (holds(device, gathers ? _command.from : _command.to, gathers ? _source : _target) &&
                _source.size() + _target.size() <= member.budget() / 2)
                return device;
        }
        return Location::client();
    }
    const DeviceId asked = *_command.device;
    const bool inClient = _source.size() > _target.size()
                              ? holds(Location::client(), _command.from, _source)
                              : holds(Location::client(), _command.to, _target) && !holds(asked, _command.to, _target);
    const bool reached = _memory.windows.reaches(asked, _source.size() > _target.size() ? _command.from : _command.to);
    return inClient || reached || (_members.recovers && !_members[asked].isPresent()) ? Location::client() : asked;
}

void BoxPlan::advance() {
    planned = _begun = true;
    if (outcome.failure)
        return spoil();
    const Location at = place();
    if (!at.isClient() && !_members[at.device()].isPresent())
        return fail(_members[at.device()].loss(id()));

    const Owner owner{id(), true};
    const bool within = _command.from == _command.to;
    std::array requests{Allocator::Request{_command.to, within ? _target.hull(_source) : _target, {}},
                        Allocator::Request{_command.from, _source, {}}};
    for (Allocator::Request& request : requests) {
        Window* host = _memory.windows.buffer(request.buffer).host;
        request.wanted = host->bytes;
        request.window = at.isClient() ? host : nullptr;
    }
    if (!at.isClient())
        _memory.allocator.place(at.device(), std::span(requests).first(within ? 1 : 2), owner);
    Window& to = *requests[0].window;
    Window& from = within ? to : *requests[1].window;

    FailurePointer spoiled = _memory.mover.fetch(from, _source, {owner});
    if (!spoiled && _target.size() > _command.box.bytes())
        spoiled = _memory.mover.fetch(to, _target, {owner});
    if (spoiled)
        return fail(spoiled);
    _memory.mover.copy(from, _source, to, _target.begin, owner, _command.box);
    _memory.windows.written(to, _target, id());
    ++_policies.edit(_command.to).changes;
}

void BoxPlan::spoil() {
    _memory.windows.spoil(_command.to, _target, id(), outcome.failure);
}

} // namespace jcl::plan
