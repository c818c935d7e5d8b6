#include <jcl/plan/ChunkPlanner.h>

#include <jcl/plan/Footprint.h>

#include <algorithm>

namespace jcl::plan {

namespace {

const Allocator::Request* requestOf(const std::vector<Allocator::Request>& requests, const CallArgument& argument) {
    const auto found = std::ranges::find(requests, argument.access.buffer, &Allocator::Request::buffer);
    return found == requests.end() ? nullptr : &*found;
}

} // namespace

bool ChunkPlanner::mayTry(const Candidate& candidate, Interval span) {
    return _world.windows.scratchOn(candidate.device) + scratchFor(_work, candidate, span) <=
           _world.members[candidate.device].reserve();
}

ChunkPlanner::Requests ChunkPlanner::windowsFor(const Chunk& chunk, Owner owner) {
    const KernelCall& call = *_work.call;
    const DeviceId device = chunk.candidate.device;
    Requests requests;
    for (const CallArgument& argument : call.arguments) {
        if (!firstToName(call, argument))
            continue;
        const BufferId buffer = argument.access.buffer;
        const auto touched = [&](Interval span) {
            return touchedBytes(call, _work.range, buffer, _work.stepsOf(span), chunk.candidate.sparsePage);
        };
        Allocator::Request request{buffer, touched(chunk.span), touched(chunk.reach)};
        if (request.needed.empty())
            continue;
        request.wanted = request.wanted.united(request.needed); // a table may have closed other gaps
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

FailurePointer ChunkPlanner::fetchInput(const Chunk& chunk, const Requests& requests, Owner owner) {
    const Interval steps = _work.stepsOf(chunk.span);
    for (const CallArgument& argument : _work.call->arguments) {
        const Allocator::Request* request = requestOf(requests, argument);
        if (request == nullptr || argument.access.mode == AccessMode::Overwrite)
            continue;
        // A probe's input, and a share that lay elsewhere, are the price of balancing. A halo travels in any case.
        const BufferRecord& buffer = _world.windows.buffer(request->buffer);
        const bool used = buffer.jobsSinceTouch > 0;
        const bool moved =
            used && isSliced(argument) && (chunk.layout == nullptr || buffer.lie.layout.get() != chunk.layout);
        const bool shared = !argument.access.pattern.isLinear() && _work.units > 1;
        const Errand errand{owner, shared ? _work.call->devices.size() : 1, used && chunk.tentative};
        FailurePointer spoiled;
        if (moved)
            spoiled = _world.mover.fetch(*request->window, ownBytes(argument.access, _work.range, steps),
                                         {.owner = owner, .repartitions = true});
        if (!spoiled && (!moved || argument.access.pattern.hasHalo()))
            spoiled = _world.mover.fetch(*request->window, neededBytes(argument.access, _work.range, steps), errand);
        if (spoiled)
            return spoiled;
    }
    return nullptr;
}

LaunchArgument ChunkPlanner::argumentFor(const CallArgument& argument, const Allocator::Request* request) {
    using Kind = LaunchArgument::Kind;
    if (request != nullptr && request->window->device == hostDevice)
        return {.kind = Kind::ClientMemory,
                .bytes = request->needed.hull(),
                .host = _world.windows.buffer(request->buffer).memory.get() + request->needed.hull().begin};
    if (request != nullptr)
        return {.kind = Kind::Window, .window = request->window->id};
    if (argument.isBuffer())
        return {.kind = Kind::Null};
    if (argument.localBytes != 0)
        return {.kind = Kind::Local, .bytes = {0, argument.localBytes}};
    return {.value = argument.value};
}

std::optional<ChunkPlanner::Started> ChunkPlanner::start(const Chunk& chunk) {
    const KernelCall& call = *_work.call;
    const Owner owner{_task.id(), !chunk.tentative};
    const Interval steps = _work.stepsOf(chunk.span);
    const Requests requests = windowsFor(chunk, owner);

    Started started;
    for (const Allocator::Request& request : requests) {
        if (request.scratch)
            started.scratch.push_back(request.window->id);
    }
    if (const FailurePointer spoiled = fetchInput(chunk, requests, owner)) {
        discard(started.scratch);
        _task.fail(spoiled);
        return std::nullopt;
    }
    for (const Interval span : chunk.homeFirst)
        bringHome(span, _task.id());

    Launch launch{call.source->id,      chunk.candidate.kernel, _work.range, call.only.empty() ? steps : call.only, {},
                  chunk.expectedSeconds};
    launch.arguments.reserve(call.arguments.size());
    WindowTable::Access access(_world.windows, {.kind = Flight::Kind::Launch,
                                                .device = chunk.candidate.device,
                                                .owner = owner,
                                                .span = chunk.span,
                                                .expectedSeconds = chunk.expectedSeconds,
                                                .job = _task.shared_from_this()});
    for (const CallArgument& argument : call.arguments) {
        const Allocator::Request* request = requestOf(requests, argument);
        launch.arguments.push_back(argumentFor(argument, request));
        if (request == nullptr)
            continue;
        for (const Interval bytes : neededBytes(argument.access, _work.range, steps))
            access.reads(*request->window, bytes);
        for (const Interval bytes : writtenBytes(argument.access, _work.range, steps))
            access.writes(*request->window, bytes);
        for (const Interval span : chunk.homeFirst) {
            for (const Interval bytes : writtenBytes(argument.access, _work.range, _work.stepsOf(span)))
                access.follows(*_world.windows.buffer(request->buffer).host, bytes);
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
        if (argument.access.buffer != window.buffer)
            continue;
        for (const Interval bytes : writtenBytes(argument.access, _work.range, _work.stepsOf(span)))
            _world.windows.buffer(window.buffer).directory.written(bytes, window.id, _task.id(), _world.oldestTask);
    }
}

void ChunkPlanner::bringHome(Interval span, TaskId owner, const std::optional<Claim>& limit) {
    for (const CallArgument& argument : _work.call->arguments) {
        if (!argument.isBuffer() || (limit && limit->buffer != argument.access.buffer))
            continue;
        for (const Interval bytes : writtenBytes(argument.access, _work.range, _work.stepsOf(span)))
            _world.mover.fetch(*_world.windows.buffer(argument.access.buffer).host,
                               limit ? bytes.intersection(limit->bytes) : bytes, {{owner, false}});
    }
}

void ChunkPlanner::commit(Interval span, const std::vector<WindowId>& scratch) {
    for (const WindowId id : scratch) {
        Window& window = _world.windows.at(id);
        _world.windows.keep(window);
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
