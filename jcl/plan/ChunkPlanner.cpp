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

ChunkPlanner::Requests ChunkPlanner::requestsFor(const Chunk& chunk) {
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
        request.scratch = chunk.speculative && std::ranges::any_of(call.arguments, [&](const CallArgument& other) {
                              return other.access.buffer == buffer && other.access.writes();
                          });
        if (request.scratch)
            request.wanted = request.needed;
        else if (_world.worksInPlace(device, buffer, *call.source))
            request.window = _world.windows.buffer(buffer).host;
        requests.push_back(request);
    }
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
        const bool used = buffer.jobsSinceHostAccess > 0;
        const bool moved =
            used && isSliced(argument) && (chunk.layout == nullptr || buffer.bufferLayout.layout.get() != chunk.layout);
        const bool shared = !argument.access.pattern.isLinear() && _work.units > 1;
        const FetchReason reason{owner, shared ? _work.call->devices.size() : 1, used && chunk.speculative};
        FailurePointer spoiled;
        if (moved)
            spoiled = _world.mover.fetch(*request->window, ownBytes(argument.access, _work.range, steps),
                                         {.owner = owner, .repartitions = true});
        if (!spoiled)
            spoiled = _world.mover.fetch(*request->window, neededBytes(argument.access, _work.range, steps), reason);
        if (spoiled)
            return spoiled;
    }
    return nullptr;
}

LaunchArgument argumentAsWritten(const CallArgument& argument, Parameter::Space space, const Window* window) {
    using Kind = LaunchArgument::Kind;
    if (space == Parameter::Space::Sampler)
        return {.kind = Kind::Sampler, .value = argument.value};
    if (window != nullptr)
        return {.kind = space == Parameter::Space::Image ? Kind::Image : Kind::Window,
                .value = argument.value,
                .window = window->id,
                .bytes = argument.access.view,
                .version = window->lastWrite,
                .written = space == Parameter::Space::Image && argument.access.writes()};
    if (argument.isBuffer() || space == Parameter::Space::Global || space == Parameter::Space::Constant)
        return {.kind = Kind::Null};
    if (argument.localBytes != 0)
        return {.kind = Kind::Local, .bytes = {0, argument.localBytes}};
    return {.value = argument.value};
}

Launch ChunkPlanner::launchOf(const Chunk& chunk, const Requests& requests, WindowTable::InstructionBuilder& access) {
    const KernelCall& call = *_work.call;
    const Interval steps = _work.stepsOf(chunk.span);
    Launch launch{call.source->id,
                  chunk.candidate.kernel,
                  _work.range,
                  call.only.empty() ? steps : call.only,
                  {},
                  chunk.expectedSeconds,
                  call.timed,
                  _task.tracked.reported};
    if (call.source->asWritten())
        launch.range = call.range;
    launch.arguments.reserve(call.arguments.size());
    for (const CallArgument& argument : call.arguments) {
        const Allocator::Request* request = requestOf(requests, argument);
        const Parameter::Space space = call.signature->parameters[launch.arguments.size()].space;
        launch.arguments.push_back(
            request != nullptr && !call.source->asWritten()
                ? _world.windows.argumentFor(*request->window, request->needed.hull())
                : argumentAsWritten(argument, space, request != nullptr ? request->window : nullptr));
        if (request == nullptr)
            continue;
        access.names(*request->window);
        for (const Interval bytes : neededBytes(argument.access, _work.range, steps))
            access.reads(*request->window, bytes);
        for (const Interval bytes : writtenBytes(argument.access, _work.range, steps))
            access.writes(*request->window, bytes);
        for (const Interval span : chunk.fetchFirst) {
            for (const Interval bytes : writtenBytes(argument.access, _work.range, _work.stepsOf(span)))
                access.follows(*_world.windows.buffer(request->buffer).host, bytes);
        }
    }
    return launch;
}

void ChunkPlanner::useRows(const Chunk& chunk, const Allocator::Request& rows, Launch& launch,
                           WindowTable::InstructionBuilder& access) {
    const Reducing& reducing = _work.call->reducing;
    const Interval bytes = rows.needed.hull();
    access.reads(*rows.window, bytes).writes(*rows.window, bytes);
    _world.windows.buffer(rows.buffer).directory.written(bytes, rows.window->id, _task.id(), _world.oldestTask);
    for (const Reducing::Object& object : reducing.objects)
        launch.arguments[object.argument] = {
            .kind = LaunchArgument::Kind::Window, .window = rows.window->id, .bytes = {object.at, bytes.end}};
    if (reducing.generated())
        applyGeometry(launch, chunk.candidate.geometry);
}

std::optional<ChunkPlanner::Started> ChunkPlanner::start(const Chunk& chunk) {
    const DeviceId device = chunk.candidate.device;
    const Owner owner{_task.id(), !chunk.speculative};
    PartialResults* partials = _task.partials();
    Window* parked = partials != nullptr && chunk.speculative ? partials->park(device) : nullptr;
    const auto rows =
        partials != nullptr ? std::optional(partials->rowsFor(chunk.candidate, chunk.speculative)) : std::nullopt;
    Requests requests = requestsFor(chunk);
    if (rows)
        requests.push_back(partials->requestFor(*rows));
    _world.allocator.place(device, requests, owner);

    for (const Allocator::Request& request :
         std::span(requests).first(_world.safeguards.poisons ? requests.size() - (rows ? 1 : 0) : 0))
        _world.mover.poison(*request.window, owner);

    Started started{{}, {{}, chunk.speculative ? rows : std::nullopt}};
    for (const Allocator::Request& request : requests) {
        if (request.scratch)
            started.scratch.windows.push_back(request.window->id);
    }
    FailurePointer spoiled = fetchInput(chunk, requests, owner);
    if (!spoiled && rows)
        spoiled = partials->prepare(*rows, *requests.back().window, owner);
    if (spoiled) {
        discard(started.scratch);
        _task.fail(spoiled);
        return std::nullopt;
    }
    for (const Interval span : chunk.fetchFirst)
        fetchResults(span, _task.id());

    WindowTable::InstructionBuilder access(_world.windows, {.kind = PendingInstruction::Kind::Launch,
                                                            .device = device,
                                                            .owner = owner,
                                                            .span = chunk.span,
                                                            .expectedSeconds = chunk.expectedSeconds,
                                                            .job = _task.shared_from_this()});
    Launch launch = launchOf(chunk, requests, access);
    if (rows)
        useRows(chunk, requests.back(), launch, access);
    if (parked != nullptr)
        access.follows(*parked, parked->bytes);
    if (_task.turnOn)
        access.follows(_world.lastInTurn[*_task.turnOn]);
    started.launch = access.issue(std::move(launch));
    if (_task.turnOn)
        _world.lastInTurn[*_task.turnOn] = started.launch;
    if (!chunk.speculative) {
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

void ChunkPlanner::fetchResults(Interval span, TaskId owner, const std::optional<Claim>& limit) {
    for (const CallArgument& argument : _work.call->arguments) {
        if (!argument.isBuffer() || (limit && limit->buffer != argument.access.buffer))
            continue;
        for (const Interval bytes : writtenBytes(argument.access, _work.range, _work.stepsOf(span)))
            _world.mover.fetch(*_world.windows.buffer(argument.access.buffer).host,
                               limit ? bytes.intersection(limit->bytes) : bytes, {{owner, false}});
    }
}

void ChunkPlanner::commit(Interval span, const Scratch& scratch) {
    for (const WindowId id : scratch.windows) {
        Window& window = _world.windows.at(id);
        _world.windows.keep(window);
        noteWrites(span, window);
    }
    if (scratch.rows)
        _task.partials()->commit(*scratch.rows);
}

void ChunkPlanner::discard(const Scratch& scratch) {
    for (const WindowId id : scratch.windows) {
        if (Window* window = _world.windows.find(id))
            _world.windows.release(*window);
    }
    if (scratch.rows)
        _task.partials()->discard(*scratch.rows);
}

void ChunkPlanner::orphan(DeviceId device, const Scratch& scratch) {
    ++_world.members[device].orphanedChunks;
    discard(scratch);
}

} // namespace jcl::plan
