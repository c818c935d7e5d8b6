#include <jcl/plan/BoxPlan.h>

#include <array>

namespace jcl::plan {

BoxPlan::BoxPlan(World& world, const CopyBox& command, const TrackedCommand& given)
    : Task(command.task, given), _world(world), _command(command),
      _source{command.first, command.first + command.box.reach(command.box.from)},
      _target{command.at, command.at + command.box.reach(command.box.to)} {
    claims = {{command.from, _source, false}, {command.to, _target, true}};
}

/// The client, if the end with more bytes is there and no device's copy of it is outdated by that.
DeviceId BoxPlan::place() const {
    const auto holds = [this](DeviceId device, BufferId buffer, Interval bytes) {
        return _world.mover.missingBytes(buffer, device, bytes) == 0;
    };
    if (_command.device == hostDevice) {
        const bool gathers = _source.size() > _target.size();
        for (const DeviceId device : _world.members.present()) {
            const Member& member = _world.members[device];
            if (holds(device, gathers ? _command.from : _command.to, gathers ? _source : _target) &&
                _source.size() + _target.size() <= member.budget() / 2)
                return device;
        }
        return hostDevice;
    }
    const bool inClient = _source.size() > _target.size() ? holds(hostDevice, _command.from, _source)
                                                          : holds(hostDevice, _command.to, _target) &&
                                                                !holds(_command.device, _command.to, _target);
    return inClient || (_world.recovers && !_world.members[_command.device].lost.empty()) ? hostDevice
                                                                                          : _command.device;
}

void BoxPlan::advance() {
    planned = _begun = true;
    if (outcome.failure)
        return spoil();
    const DeviceId device = place();
    if (device != hostDevice && !_world.members[device].lost.empty())
        return fail(_world.members[device].loss(id()));

    const Owner owner{id(), true};
    const bool within = _command.from == _command.to;
    std::array requests{Allocator::Request{_command.to, within ? _target.hull(_source) : _target, {}},
                        Allocator::Request{_command.from, _source, {}}};
    for (Allocator::Request& request : requests) {
        Window* host = _world.windows.buffer(request.buffer).host;
        request.wanted = host->bytes;
        request.window = device == hostDevice ? host : nullptr;
    }
    if (device != hostDevice)
        _world.allocator.place(device, std::span(requests).first(within ? 1 : 2), owner);
    Window& to = *requests[0].window;
    Window& from = within ? to : *requests[1].window;

    FailurePointer spoiled = _world.mover.fetch(from, _source, {owner});
    if (!spoiled && _target.size() > _command.box.bytes())
        spoiled = _world.mover.fetch(to, _target, {owner});
    if (spoiled)
        return fail(spoiled);
    _world.mover.copy(from, _source, to, _target.begin, owner, _command.box);
    BufferRecord& written = _world.windows.buffer(_command.to);
    written.directory.written(_target, to.id, id(), _world.oldestTask);
    ++written.changes;
}

void BoxPlan::spoil() {
    if (_world.windows.hasBuffer(_command.to))
        _world.windows.buffer(_command.to).directory.spoil(_target, id(), outcome.failure);
}

} // namespace jcl::plan
