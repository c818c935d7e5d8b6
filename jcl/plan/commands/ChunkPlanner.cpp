#include <jcl/plan/commands/ChunkPlanner.h>

#include <jcl/plan/geometry/Footprint.h>

#include <algorithm>

namespace jcl::plan {

namespace {

const Allocator::Request* requestOf(std::span<const Allocator::Request> requests, const CallArgument& argument) {
    const auto found = std::ranges::find(requests, argument.access.buffer, &Allocator::Request::buffer);
    return found == requests.end() ? nullptr : &*found;
}

/// The bytes of the client's memory that the argument's memory object covers. Only a program that is rewritten for
/// splitting can move its pointer back from there.
Interval inPlaceBytes(const KernelCall& call, const CallArgument& argument, Interval touched) {
    const Interval all = argument.access.view.empty() ? Interval{0, argument.access.bufferBytes} : argument.access.view;
    return call.source->asWritten() || !touched.overlaps(all) ? all : touched.intersection(all);
}

/// `window` is null unless the argument is a buffer that is touched.
LaunchArgument launchArgumentOf(const CallArgument& argument, Parameter::Space space, const Window* window) {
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

} // namespace

bool ChunkPlanner::hasScratchFor(const Candidate& candidate, Interval span) {
    return _memory.windows.scratchOn(candidate.device) + scratchFor(_work, candidate, span) <=
           _members[candidate.device].reserve();
}

bool ChunkPlanner::worksInPlace(DeviceId device, BufferId buffer) const {
    const auto needsWindow = [&](const CallArgument& argument) {
        return argument.access.buffer == buffer &&
               (argument.isImage() || (_copies == nullptr && argument.access.merging() != nullptr));
    };
    return _memory.windows.worksInPlace(device, buffer, *_work.call->source) &&
           std::ranges::none_of(_work.call->arguments, needsWindow);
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
        else if (worksInPlace(device, buffer))
            request.window = _memory.windows.buffer(buffer).host;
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
        // Moving a probe's input or a relocated share counts as repartitioning. A halo would move in any case.
        const BufferHints& buffer = _grid.policies.hints(request->buffer);
        const bool used = buffer.jobsSinceHostAccess > 0;
        const bool moved =
            used && isSliced(argument) && (chunk.layout == nullptr || buffer.layout.get() != chunk.layout);
        const bool shared = !argument.access.pattern.isLinear() && _work.units > 1;
        const FetchReason reason{owner, shared ? _work.call->devices.size() : 1, used && chunk.speculative};
        FailurePointer spoiled;
        if (moved)
            spoiled = _memory.mover.fetch(*request->window, ownBytes(argument.access, _work.range, steps),
                                          {.owner = owner, .repartitions = true});
        if (!spoiled)
            spoiled = _memory.mover.fetch(*request->window, neededBytes(argument.access, _work.range, steps), reason);
        if (spoiled)
            return spoiled;
    }
    return nullptr;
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
    if (call.source->asWritten() || (call.source->hasOriginal() && chunk.span == _work.all()))
        launch.range = call.range; // the vendor may choose its groups, as it does natively
    launch.arguments.reserve(call.arguments.size());
    for (const CallArgument& argument : call.arguments) {
        const Allocator::Request* request = requestOf(requests, argument);
        const Parameter::Space space = call.signature->parameters[launch.arguments.size()].space;
        launch.arguments.push_back(
            request != nullptr && request->window->location.isClient()
                ? _memory.windows.argumentFor(*request->window, inPlaceBytes(call, argument, request->needed.hull()),
                                              argument.access.view.begin)
                : launchArgumentOf(argument, space, request != nullptr ? request->window : nullptr));
        if (request == nullptr)
            continue;
        access.names(*request->window);
        for (const Strided& bytes : neededBytes(argument.access, _work.range, steps))
            access.reads(*request->window, bytes);
        for (const Strided& bytes : writtenBytes(argument.access, _work.range, steps))
            access.writes(*request->window, bytes);
        for (const Interval span : chunk.fetchFirst) {
            for (const Strided& bytes : writtenBytes(argument.access, _work.range, _work.stepsOf(span)))
                access.follows(*_memory.windows.buffer(request->buffer).host, bytes);
        }
    }
    return launch;
}

void ChunkPlanner::useRows(const Chunk& chunk, const Allocator::Request& rows, Launch& launch,
                           WindowTable::InstructionBuilder& access) {
    const Reducing& reducing = _work.call->reducing;
    const Interval bytes = rows.needed.hull();
    access.reads(*rows.window, bytes).writes(*rows.window, bytes);
    _memory.windows.written(*rows.window, bytes, _task.id());
    for (const Reducing::Object& object : reducing.objects)
        launch.arguments[object.argument] = {
            .kind = LaunchArgument::Kind::Window, .window = rows.window->id, .bytes = {object.at, bytes.end}};
    if (reducing.generated())
        applyGeometry(launch, chunk.candidate.geometry);
}

std::optional<ChunkPlanner::Started> ChunkPlanner::start(const Chunk& chunk) {
    if (_copies != nullptr && _copies->inUse() && !chunk.speculative) { // a probe's results are dropped anyway
        const Work* onCopies = _copies->prepare(chunk);
        return onCopies == nullptr
                   ? std::nullopt
                   : ChunkPlanner(_grid, _members, _schedule, _memory, *onCopies, _task, nullptr).start(chunk);
    }
    const DeviceId device = chunk.candidate.device;
    const Owner owner{_task.id(), !chunk.speculative};
    PartialResults* partials = _task.partials();
    Window* parked = partials != nullptr && chunk.speculative ? partials->park(device) : nullptr;
    const auto rows =
        partials != nullptr ? std::optional(partials->rowsFor(chunk.candidate, chunk.speculative)) : std::nullopt;
    Requests requests = requestsFor(chunk);
    if (rows)
        requests.push_back(partials->requestFor(*rows));
    _memory.allocator.place(device, requests, owner);

    for (const Allocator::Request& request :
         std::span(requests).first(_grid.options.poisons ? requests.size() - (rows ? 1 : 0) : 0))
        _memory.mover.poison(*request.window, owner);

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

    WindowTable::InstructionBuilder access = builderFor(device, owner, chunk.span, chunk.expectedSeconds);
    Launch launch = launchOf(chunk, requests, access);
    if (rows)
        useRows(chunk, requests.back(), launch, access);
    if (parked != nullptr)
        access.follows(*parked, parked->bytes);
    started.launch = issue(access, std::move(launch));
    if (!chunk.speculative) {
        for (const Allocator::Request& request : requests)
            noteWrites(chunk.span, *request.window);
    }
    return started;
}

WindowTable::InstructionBuilder ChunkPlanner::builderFor(DeviceId device, Owner owner, Interval span,
                                                         double expectedSeconds) {
    return {_memory.windows,
            {.kind = PendingInstruction::Kind::Launch,
             .location = device,
             .owner = owner,
             .span = span,
             .expectedSeconds = expectedSeconds,
             .job = _task.shared_from_this()}};
}

InstructionId ChunkPlanner::issue(WindowTable::InstructionBuilder& access, Instruction::Operation launch) {
    if (_task.serialQueue)
        access.follows(_schedule.lastIn(*_task.serialQueue));
    const InstructionId id = access.issue(std::move(launch));
    if (_task.serialQueue)
        _schedule.append(*_task.serialQueue, id);
    return id;
}

void ChunkPlanner::repeat(const PlanCache::Plan& plan, double expectedSeconds) {
    const RecordedInstruction& earlier = plan.instructions.front();
    const Owner owner{_task.id(), true};
    for (const auto& [id, bytes, writes] : earlier.uses) {
        Window& window = _memory.windows.at(id);
        _memory.allocator.touch(window);
        if (_grid.options.poisons)
            _memory.mover.poison(window, owner);
        if (const FailurePointer spoiled = writes ? nullptr : _memory.mover.fetch(window, bytes, {owner}))
            return _task.fail(spoiled);
    }

    Instruction::Operation operation = plan.operation(0, _work.call.get());
    auto& launch = std::get<Launch>(operation);
    launch.expectedSeconds = expectedSeconds;
    launch.quiet = _task.tracked.reported;
    for (LaunchArgument& argument : launch.arguments) {
        if (argument.kind == LaunchArgument::Kind::Image)
            argument.version = _memory.windows.at(argument.window).lastWrite;
    }
    WindowTable::InstructionBuilder access = builderFor(earlier.location.device(), owner, _work.all(), expectedSeconds);
    for (const auto& [id, bytes, writes] : earlier.uses) {
        if (writes)
            access.writes(_memory.windows.at(id), bytes);
        else
            access.reads(_memory.windows.at(id), bytes);
    }
    issue(access, std::move(operation));
    for (const auto& [id, bytes, writes] : earlier.uses) {
        if (writes)
            _memory.windows.written(_memory.windows.at(id), bytes, _task.id());
    }
}

void ChunkPlanner::start(const std::vector<Probe>& probes) {
    for (const auto& [candidate, span] : probes) {
        if (_task.outcome.failure || !hasScratchFor(candidate, span))
            continue;
        if (const auto started = start(Chunk{candidate, span, span, 0, true}))
            orphan(candidate.device, started->scratch);
    }
}

void ChunkPlanner::prefetch(const Candidate& candidate, const Prefetch& input) {
    Requests requests = requestsFor({candidate, input.part.span, input.part.span});
    const auto request = std::ranges::find(requests, input.buffer, &Allocator::Request::buffer);
    if (_task.outcome.failure || request == requests.end())
        return;
    const Owner owner{_task.id(), false};
    _memory.allocator.place(candidate.device, {request, 1}, owner);
    _memory.mover.fetch(*request->window, input.bytes, {.owner = owner, .repartitions = true});
}

void ChunkPlanner::noteWrites(Interval span, const Window& window) {
    for (const CallArgument& argument : _work.call->arguments) {
        if (argument.access.buffer != window.buffer)
            continue;
        for (const Strided& bytes : writtenBytes(argument.access, _work.range, _work.stepsOf(span)))
            _memory.windows.written(window, bytes, _task.id());
    }
}

void ChunkPlanner::fetchResults(Interval span, TaskId owner, const std::optional<Claim>& limit) {
    for (const CallArgument& argument : _work.call->arguments) {
        if (!argument.isBuffer() || (limit && limit->buffer != argument.access.buffer) ||
            argument.access.merging() != nullptr)
            continue;
        Window& host = *_memory.windows.buffer(argument.access.buffer).host;
        for (const Strided& bytes : writtenBytes(argument.access, _work.range, _work.stepsOf(span)))
            bytes.visitWithin(limit ? limit->bytes : host.bytes,
                              [&](const Strided& some) { _memory.mover.fetch(host, some, {{owner, false}}); });
    }
}

void ChunkPlanner::commit(Interval span, const Scratch& scratch) {
    for (const WindowId id : scratch.windows) {
        Window& window = _memory.windows.at(id);
        _memory.windows.keep(window);
        noteWrites(span, window);
    }
    if (scratch.rows)
        _task.partials()->commit(*scratch.rows);
}

void ChunkPlanner::discard(const Scratch& scratch) {
    for (const WindowId id : scratch.windows) {
        if (Window* window = _memory.windows.find(id))
            _memory.windows.release(*window);
    }
    if (scratch.rows)
        _task.partials()->discard(*scratch.rows);
}

void ChunkPlanner::orphan(DeviceId device, const Scratch& scratch) {
    ++_members[device].orphanedChunks;
    discard(scratch);
}

} // namespace jcl::plan
