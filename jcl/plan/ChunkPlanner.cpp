#include <jcl/plan/ChunkPlanner.h>

#include <jcl/plan/Footprint.h>

#include <algorithm>

namespace jcl::plan {

std::vector<Allocator::Request> ChunkPlanner::windowsFor(const Chunk& chunk, Owner owner) {
    const KernelCall& call = *_work.call;
    const DeviceId device = chunk.candidate.device;
    std::vector<Allocator::Request> requests;
    for (const CallArgument& argument : call.arguments) {
        if (!firstToName(call, argument))
            continue;
        const BufferId buffer = argument.access.buffer;
        Allocator::Request request{buffer, touchedBytes(call, _work.range, buffer, _work.stepsOf(chunk.span)),
                                   touchedBytes(call, _work.range, buffer, _work.stepsOf(chunk.reach))};
        if (request.needed.empty())
            continue;
        request.scratch = chunk.tentative && std::ranges::any_of(call.arguments, [&](const CallArgument& other) {
                              return other.access.buffer == buffer && other.access.writes();
                          });
        if (request.scratch)
            request.wanted = request.needed;
        else if (_world.worksInPlace(device, buffer, *call.source))
            request.window = _world.windows.buffer(buffer).host;
        requests.push_back(request);
    }
    _world.allocator.place(device, requests, owner);
    return requests;
}

std::optional<ChunkPlanner::Started> ChunkPlanner::start(const Chunk& chunk) {
    const KernelCall& call = *_work.call;
    const Owner owner{_task.id(), !chunk.tentative};
    const Interval steps = _work.stepsOf(chunk.span);
    const std::vector<Allocator::Request> requests = windowsFor(chunk, owner);
    const auto requestOf = [&](const CallArgument& argument) {
        const auto found = std::ranges::find(requests, argument.access.buffer, &Allocator::Request::buffer);
        return found == requests.end() ? nullptr : &*found;
    };

    Started started;
    for (const Allocator::Request& request : requests) {
        if (request.scratch)
            started.scratch.push_back(request.window->id);
    }
    for (const CallArgument& argument : call.arguments) {
        const Allocator::Request* request = requestOf(argument);
        if (request == nullptr)
            continue;
        if (const auto spoiled =
                _world.mover.fetch(*request->window, neededBytes(argument.access, _work.range, steps), owner)) {
            discard(started.scratch);
            _task.fail(spoiled);
            return std::nullopt;
        }
    }

    Launch launch{call.source->id, chunk.candidate.kernel, _work.range, steps, {}, chunk.expectedSeconds};
    launch.arguments.reserve(call.arguments.size());
    WindowTable::Access access(_world.windows, {.kind = Flight::Kind::Launch,
                                                .device = chunk.candidate.device,
                                                .owner = owner,
                                                .span = chunk.span,
                                                .expectedSeconds = chunk.expectedSeconds,
                                                .job = _task.shared_from_this()});
    using Kind = LaunchArgument::Kind;
    for (const CallArgument& argument : call.arguments) {
        const Allocator::Request* request = requestOf(argument);
        if (request != nullptr) {
            Window& window = *request->window;
            access.reads(window, neededBytes(argument.access, _work.range, steps));
            if (argument.access.writes())
                access.writes(window, writtenBytes(argument.access, _work.range, steps));
            if (window.device == hostDevice)
                launch.arguments.push_back(
                    {.kind = Kind::ClientMemory,
                     .bytes = request->needed,
                     .host = _world.windows.buffer(window.buffer).memory.get() + request->needed.begin});
            else
                launch.arguments.push_back({.kind = Kind::Window, .window = window.id});
        } else if (argument.isBuffer()) {
            launch.arguments.push_back({.kind = Kind::Null});
        } else if (argument.localBytes != 0) {
            launch.arguments.push_back({.kind = Kind::Local, .bytes = {0, argument.localBytes}});
        } else {
            launch.arguments.push_back({.value = argument.value});
        }
    }
    for (const Interval span : chunk.homeFirst) {
        bringHome(span, _task.id());
        for (const CallArgument& argument : call.arguments) {
            if (argument.isBuffer())
                access.follows(*_world.windows.buffer(argument.access.buffer).host,
                               writtenBytes(argument.access, _work.range, _work.stepsOf(span)));
        }
    }
    started.launch = access.issue(std::move(launch));
    if (!chunk.tentative) {
        for (const Allocator::Request& request : requests)
            noteWrites(chunk.span, *request.window);
    }
    return started;
}

void ChunkPlanner::noteWrites(Interval span, const Window& window) {
    for (const CallArgument& argument : _work.call->arguments) {
        if (argument.access.buffer == window.buffer)
            _world.windows.buffer(window.buffer)
                .directory.written(writtenBytes(argument.access, _work.range, _work.stepsOf(span)), window.id,
                                   _task.id(), _world.oldestTask);
    }
}

void ChunkPlanner::bringHome(Interval span, TaskId owner, const std::optional<Claim>& limit) {
    for (const CallArgument& argument : _work.call->arguments) {
        if (!argument.isBuffer() || (limit && limit->buffer != argument.access.buffer))
            continue;
        const Interval bytes = writtenBytes(argument.access, _work.range, _work.stepsOf(span));
        _world.mover.fetch(*_world.windows.buffer(argument.access.buffer).host,
                           limit ? bytes.intersection(limit->bytes) : bytes, {owner, false});
    }
}

void ChunkPlanner::commit(Interval span, const std::vector<WindowId>& scratch) {
    for (const WindowId id : scratch) {
        Window& window = _world.windows.at(id);
        window.scratch = false;
        noteWrites(span, window);
    }
}

void ChunkPlanner::discard(const std::vector<WindowId>& scratch) {
    for (const WindowId id : scratch) {
        if (Window* window = _world.windows.find(id))
            _world.windows.release(*window);
    }
}

void ChunkPlanner::stray(DeviceId device, const std::vector<WindowId>& scratch) {
    ++_world.members[device].strayChunks;
    discard(scratch);
}

} // namespace jcl::plan
