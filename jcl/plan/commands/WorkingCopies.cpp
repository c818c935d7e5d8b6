#include <jcl/plan/commands/JoinedList.h>
#include <jcl/plan/commands/MergedBuffer.h>
#include <jcl/plan/commands/WorkingCopies.h>
#include <jcl/plan/geometry/Footprint.h>

namespace jcl::plan {

void WorkingCopies::begin() {
    if (inUse())
        return;
    const std::vector<CallArgument>& arguments = _job.work().call->arguments;
    const auto isList = [](const BufferAccess& access) { return access.merging()->way == Merging::Way::Appended; };
    for (const CallArgument& argument : arguments) {
        if (argument.access.merging() != nullptr && !isList(argument.access))
            _buffers.push_back(
                std::make_unique<MergedBuffer>(_members, _programs, _memory, _task.id(), argument.access));
    }
    for (const CallArgument& argument : arguments) {
        if (argument.access.merging() == nullptr || !isList(argument.access))
            continue;
        const BufferId counter = arguments[argument.access.merging()->counterArgument].access.buffer;
        SharedBuffer& counting = **std::ranges::find(_buffers, counter, &SharedBuffer::buffer);
        _buffers.insert(_buffers.begin(), std::make_unique<JoinedList>(_memory, _task.id(), argument.access, counting));
    }
}

const Work* WorkingCopies::prepare(const Chunk& chunk) {
    const Work& work = _job.work();
    const KernelCall& call = *work.call;
    const DeviceId device = chunk.candidate.device;
    const Interval steps = work.stepsOf(chunk.span);
    for (const auto& shared : _buffers) {
        const BufferAccess& access = std::ranges::find_if(call.arguments, [&](const CallArgument& one) {
                                         return one.access.buffer == shared->buffer();
                                     })->access;
        shared->prepare(device, accessedBytes(access, work.range, steps),
                        writtenBytes(access, work.range, steps).hull(),
                        touchedBytes(call, work.range, access.buffer, work.stepsOf(chunk.reach), 0).hull(),
                        access.pattern.kind == AccessPattern::Kind::Whole ? call.devices.size() : 1);
    }
    if (hasFailed())
        return nullptr;
    const auto [own, isNew] = _works.try_emplace(device, work);
    if (isNew) {
        const auto renamed = std::make_shared<KernelCall>(call);
        for (CallArgument& argument : renamed->arguments) {
            if (const auto shared = std::ranges::find(_buffers, argument.access.buffer, &SharedBuffer::buffer);
                shared != _buffers.end())
                argument.access.buffer = (*shared)->copyOn(device);
        }
        own->second.call = renamed;
    }
    return &own->second;
}

bool WorkingCopies::putTogether() {
    const auto standIn = [this](DeviceId device) {
        return _members[device].isPresent() ? device : _job.suitable().front().device;
    };
    for (const auto& shared : _buffers) {
        if (!_finished.contains(shared.get()) && shared->putTogether(standIn))
            _finished.insert(shared.get());
    }
    if (hasFailed() || _finished.size() < _buffers.size())
        return false;
    abandon();
    return true;
}

bool WorkingCopies::hasFailed() {
    const auto failed = std::ranges::find_if(_buffers, [](const auto& shared) { return shared->failure() != nullptr; });
    if (failed == _buffers.end())
        return false;
    _task.fail((*failed)->failure());
    return true;
}

void WorkingCopies::abandon() {
    for (const auto& shared : _buffers)
        shared->dropCopies();
}

} // namespace jcl::plan
