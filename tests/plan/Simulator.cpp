#include <tests/plan/Simulator.h>

#include <tests/plan/SimulatedReduction.h>

#include <stdexcept>
#include <utility>

namespace jcl::plan {
namespace {

using test::ModelJob;

/// The bytes that `indices(id)` gives, for each segment of the job.
template <class Indices>
AccessPattern tableOf(const ModelJob& job, std::uint64_t segment, bool exact, Indices indices) {
    std::vector<IntervalSet> segments;
    for (std::uint64_t first = job.first; first < job.end; first += segment) {
        std::vector<Interval> bytes;
        for (std::uint64_t id = first; id < std::min(first + segment, job.end); ++id) {
            for (const std::uint64_t index : indices(id))
                bytes.push_back({index, index + 1});
        }
        segments.emplace_back(std::move(bytes));
    }
    return {.kind = AccessPattern::Kind::Ranges, .table = std::make_shared<RangeTable>(segment, segments, exact)};
}

/// What is read, and what is written.
std::pair<AccessPattern, AccessPattern> patternsOf(const ModelJob& job, std::uint64_t size, std::uint64_t group) {
    using Shape = ModelJob::Shape;
    if (job.shape == Shape::Scattered)
        return {tableOf(job, 4 * group, false,
                        [&](std::uint64_t id) { return std::array{job.input(id, 0, size), job.input(id, 1, size)}; }),
                tableOf(job, 4 * group, true, [&](std::uint64_t id) { return std::array{job.output(id, size)}; })};
    const AccessPattern written{.kind = AccessPattern::Kind::Slice,
                                .stride = 1,
                                .planes = job.planes(),
                                .planeStride = job.shape == Shape::Planes ? size / 2 : 0};
    AccessPattern read = written;
    read.haloBefore = read.haloAfter = job.halo;
    read.wrap = job.shape != Shape::Slice;
    return {job.shape == Shape::Whole ? AccessPattern() : read, written};
}

bool isTransfer(const Instruction::Operation& operation) {
    return std::holds_alternative<Upload>(operation) || std::holds_alternative<Download>(operation) ||
           std::holds_alternative<Send>(operation) || std::holds_alternative<Receive>(operation);
}

} // namespace

PlannerOptions Simulator::safeguards(bool recovers) {
    return {recovers, 60, [](std::uint64_t size) {
                const auto bytes = std::make_shared<Bytes>(size, 0xEE);
                return std::shared_ptr<std::byte>(bytes, reinterpret_cast<std::byte*>(bytes->data()));
            }};
}

Simulator::Simulator(PlannerOptions options, unsigned seed, double jitter)
    : _planner(std::move(options)), _random(seed), _jitter(jitter) {}

Simulator::Simulator(std::vector<Device> all, unsigned seed, double jitter, bool recovers, bool checkpointsAreCostly)
    : Simulator(
          [&] {
              PlannerOptions options = safeguards(recovers);
              options.spareCheckpointSeconds -= checkpointsAreCostly ? 1e9 : 0;
              options.reports = true;
              return options;
          }(),
          seed, jitter) {
    _signature->name = "k";
    _signature->maxGroupSize = 256;
    _signature->parameters.resize(3);
    for (const Device& device : all)
        join(device);
}

DeviceId Simulator::join(const Device& device) {
    DeviceInfo info;
    info.name = device.model != nullptr ? device.model : "device " + std::to_string(devices.size());
    info.memoryBytes = info.maxAllocationBytes = device.memory;
    info.type = device.type;
    info.worker = device.worker;
    info.computeUnits = device.computeUnits;
    info.hostCores = device.hostCores;
    info.maxGroupSize = 256;
    info.maxGroupExtent = {256, 256, 256};
    info.usesHostMemory = info.sharesMemory = device.inPlace;
    info.sparsePage = device.sparseWindows ? 16 : 0;
    info.longestChunk = device.longestChunk;
    Contact contact;
    contact.loopback = !device.isRemote;
    contact.ports.resize(device.hasPeers ? 1 : 0);
    const MemberJoined joined{info, device.roundTrip, contact};
    devices.push_back(device);
    apply(joined);
    return {devices.size() - 1};
}

void Simulator::kill(DeviceId device, double delay, bool crashes) {
    if (!_dead.emplace(device, now + delay).second)
        return;
    _future.emplace(now + delay, [this, device, crashes] {
        apply(MemberLost{device, "it is gone", crashes});
        while (const auto endless = _endless.extract(device))
            end(endless.mapped(), 0);
    });
}

void Simulator::suspend(double seconds) {
    _suspendedUntil = now + seconds;
    runUntil(_suspendedUntil);
}

BufferId Simulator::addBuffer(std::uint64_t size) {
    const auto& bytes = _buffers.emplace_back(std::make_shared<Bytes>(size));
    apply(AddBuffer{{_buffers.size()},
                    {bytes, reinterpret_cast<std::byte*>(bytes->data())},
                    size,
                    std::string(1, 0),
                    !privateBuffers.contains({_buffers.size()})});
    return {_buffers.size()};
}

AccessPattern Simulator::scattering(std::uint64_t steps, std::uint64_t size) {
    const protocol::Band band{{0, steps}, 1, 0, 1, 0, size - 1, {0, size}};
    const Merging merging{.way = Merging::Way::Merged, .element = {4}, .bytes = {0, size}};
    AccessPattern pattern;
    pattern.reach =
        std::make_shared<protocol::Reach>(protocol::Reach{{band}, {band}, {}, false, "", merging, "it scatters"});
    return pattern;
}

KernelCall Simulator::callOf(const Job& job) {
    const ModelJob model{job.steps.begin, job.steps.end, static_cast<ModelJob::Mode>(job.mode), job.halo, job.shape};
    const std::uint64_t size = _buffers[job.from.value - 1]->size();
    const auto [read, written] = patternsOf(model, size, job.group);
    _jobs.push_back({model, size, job.vice, job.orderDependent});
    KernelCall call{_source,
                    _signature,
                    {1, {job.steps.size(), 1, 1}, {job.steps.begin}, {job.group, 1, 1}},
                    {{.access = {job.from, size, AccessMode::In, read}},
                     {.access = {job.to, size, job.mode, job.merges ? scattering(job.steps.size(), size) : written}},
                     {.value = std::to_string(_jobs.size() - 1)}},
                    {},
                    job.balancing};
    call.limitSeconds = job.limitSeconds;
    if (job.orderDependent)
        call.source = std::make_shared<ProgramSource>(ProgramSource{.traits = {.orderDependent = {_signature->name}}});
    if (job.whole) {
        auto signature = std::make_shared<Signature>(*_signature);
        signature->splitObstacle = "it is meant not to";
        call.signature = std::move(signature);
    }
    return call;
}

TaskId Simulator::submit(const Job& job, bool sharesOnly) {
    KernelCall call = callOf(job);
    if (!job.footprintsAfter || sharesOnly)
        return run(std::move(call), sharesOnly);
    KernelCall bare = call;
    bare.awaitsFootprints = true;
    bare.whyWhole = "its footprints are late";
    for (CallArgument& argument : bare.arguments)
        argument.access = {argument.access.buffer, argument.access.bufferBytes, AccessMode::InOut, {}};
    _future.emplace(
        now + *job.footprintsAfter,
        [this, narrow = NarrowJob{{_lastTask.value + 1}, onAllDevices(std::move(call))}] { apply(narrow); });
    return run(std::move(bare), false);
}

TaskId Simulator::reduce(BufferId from, Interval elements, BufferId object, const Balancing& balancing) {
    constexpr std::uint64_t slots = SimulatedReduction::slots;
    KernelCall call{_source,
                    std::make_shared<Signature>(SimulatedReduction::signatures().front()),
                    {1, {elements.size(), 1, 1}, {elements.begin}},
                    {},
                    {},
                    balancing};
    call.arguments.resize(call.signature->parameters.size());
    call.arguments[0].access = {
        from, _buffers[from.value - 1]->size(), AccessMode::In, {AccessPattern::Kind::Slice, 1}};
    call.reducing = {{{1, 0, slots, object}}, slots, slots, Reducing::Rows::PerGroup};
    return run(std::move(call), false);
}

std::shared_ptr<const KernelCall> Simulator::onAllDevices(KernelCall call) const {
    while (call.devices.size() < devices.size())
        call.devices.push_back({call.devices.size()});
    call.anyDevice = call.balancing.speeds.empty();
    return std::make_shared<KernelCall>(std::move(call));
}

TaskId Simulator::run(KernelCall call, bool sharesOnly) {
    apply(RunJob{{++_lastTask.value}, onAllDevices(std::move(call)), sharesOnly});
    return _lastTask;
}

TaskId Simulator::read(BufferId buffer, Interval bytes, HostAccess::Kind kind) {
    const TaskId task{++_lastTask.value};
    _turns[task] = [this, task, bytes, data = _buffers[buffer.value - 1]->data()] {
        results[task].assign(data + bytes.begin, data + bytes.end);
    };
    apply(
        HostAccess{task, buffer, kind == HostAccess::Kind::Read ? bytes : Interval{0, memoryOf(buffer).size()}, kind});
    return task;
}

TaskId Simulator::write(BufferId buffer, std::uint64_t offset, Bytes bytes) {
    const TaskId task{++_lastTask.value};
    const Interval where{offset, offset + bytes.size()};
    _turns[task] = [bytes = std::move(bytes), data = _buffers[buffer.value - 1]->data() + offset] {
        std::ranges::copy(bytes, data);
    };
    apply(HostAccess{task, buffer, where, HostAccess::Kind::Write});
    return task;
}

TaskId Simulator::fill(BufferId buffer, Interval bytes, const Bytes& pattern) {
    apply(FillBuffer{{++_lastTask.value}, buffer, bytes, {pattern.begin(), pattern.end()}});
    return _lastTask;
}

TaskId Simulator::copy(std::vector<CopyBuffers::Piece> pieces) {
    apply(CopyBuffers{{++_lastTask.value}, std::move(pieces)});
    return _lastTask;
}

void Simulator::apply(LogEntry::Event event) {
    const LogEntry entry{now, std::move(event)};
    _planner.apply(keepsLog ? log.emplace_back(entry) : entry);
    const Output output = std::exchange(_planner.output(), {});
    for (const auto& [device, id] : output.abandoned)
        _abandoned.insert(id);
    for (const Instruction& instruction : output.instructions)
        admit(keepsLog ? given.emplace_back(instruction) : instruction);
    for (const Instruction& instruction : output.instructions)
        satisfy(instruction.id);
    std::erase_if(_unsettled, [this](InstructionId turn) {
        if (_planner.settled(turn))
            start(_pending.at(turn).instruction);
        return _planner.settled(turn);
    });
    for (const Outcome& outcome : output.outcomes) {
        endedAt[outcome.task] = now;
        if (!_outcomes.emplace(outcome.task, outcome).second)
            throw std::logic_error("a task has two outcomes");
    }
    for (const MemberLost& dismissed : output.dismissed)
        kill(dismissed.device, 0);
    if (output.wakeAt)
        _alarm = std::min(*output.wakeAt, _alarm.value_or(*output.wakeAt));
}

void Simulator::admit(const Instruction& instruction) {
    Pending& pending = _pending[instruction.id] = {instruction, 1, recovery().rollbacks};
    if (const auto job = jobOf(instruction); job && _jobs[*job].orderDependent)
        lastRuns[*job] = pending.rollbacks;
    const auto* receive = std::get_if<Receive>(&instruction.operation);
    const auto follow = [&](Pending& later, InstructionId id, bool direct) {
        const auto earlier = _pending.find(id);
        if (earlier == _pending.end())
            return;
        direct = direct ||
                 (earlier->second.instruction.location == instruction.location && !instruction.location.isClient());
        if (direct && earlier->second.ended)
            return;
        (direct ? earlier->second.onEnd : earlier->second.onReport).push_back(later.instruction.id);
        ++later.awaited;
    };
    for (const InstructionId id : instruction.after) {
        follow(pending, id, false);
        if (receive != nullptr && receive->bytes.size() > 500) // a large `Send` waits until there is room for it
            follow(_pending.at(receive->send), id, false);
    }
    if (receive != nullptr)
        follow(pending, receive->send, true);
}

void Simulator::satisfy(InstructionId id) {
    Pending& pending = _pending.at(id);
    if (--pending.awaited > 0)
        return;
    if (std::holds_alternative<GrantAccess>(pending.instruction.operation))
        _unsettled.insert(id);
    else
        start(pending.instruction);
}

double Simulator::secondsOf(const Instruction& instruction) {
    if (instruction.location.isClient() || _abandoned.contains(instruction.id))
        return 0;
    const Device& device = devices[instruction.location.device().value];
    double seconds = 1e-5;
    if (const auto* upload = std::get_if<Upload>(&instruction.operation))
        seconds = static_cast<double>(upload->bytes.size()) / device.bytesPerSecond;
    if (const auto* download = std::get_if<Download>(&instruction.operation))
        seconds = static_cast<double>(download->bytes.size()) / device.bytesPerSecond;
    if (const auto* send = std::get_if<Send>(&instruction.operation))
        seconds += static_cast<double>(send->bytes.size()) / device.bytesPerSecond;
    if (const auto* launch = std::get_if<Launch>(&instruction.operation)) {
        const Interval steps = launch->kernel == 1 ? SimulatedReduction::elementsOf(*launch) : launch->steps;
        seconds = device.secondsPerLaunch;
        for (std::uint64_t step = steps.begin; step < steps.end && launch->kernel <= 1; ++step)
            seconds += device.secondsPerStep * (difficulty ? difficulty(step) : 1);
    }
    return jittered(seconds);
}

void Simulator::start(const Instruction& instruction) {
    const bool far = !instruction.location.isClient() &&
                     (instruction.after.empty() || std::holds_alternative<Receive>(instruction.operation));
    const double seconds = secondsOf(instruction);
    const double arrival = now + (far ? devices[instruction.location.device().value].roundTrip / 2 : 0);
    _future.emplace(reserve(instruction, arrival, seconds), [this, id = instruction.id, seconds] { end(id, seconds); });
}

double Simulator::reserve(const Instruction& instruction, double arrival, double seconds) {
    const bool meets = std::holds_alternative<ConnectPeer>(instruction.operation);
    const bool staged = !instruction.location.isClient() && devices[instruction.location.device().value].stages &&
                        isTransfer(instruction.operation);
    double& freeAt = _freeAt[{instruction.location, staged ? std::variant_npos : instruction.operation.index()}];
    return freeAt = (meets ? arrival : std::max(freeAt, arrival)) + seconds;
}

std::optional<std::size_t> Simulator::jobOf(const Instruction& instruction) {
    const auto* launch = std::get_if<Launch>(&instruction.operation);
    return launch != nullptr && launch->kernel == 0 && launch->arguments.size() == 3
               ? std::optional(std::stoul(launch->arguments[2].value))
               : std::nullopt;
}

Simulator::Job::Vice Simulator::viceOf(const Instruction& instruction) const {
    const auto job = jobOf(instruction);
    return job && !_abandoned.contains(instruction.id) && isUp(instruction.location.device()) ? _jobs[*job].vice
                                                                                              : Job::Vice::None;
}

/// What a dead device has not yet reported fails, once the planner knows of its death.
void Simulator::report(const Completion& completion) {
    if (now < _suspendedUntil) {
        _future.emplace(_suspendedUntil, [this, completion] { report(completion); });
        return;
    }
    const Location location = _pending.at(completion.id).instruction.location;
    const auto dead = location.isClient() ? _dead.end() : _dead.find(location.device());
    if (dead != _dead.end() && !_planner.members()[dead->first].lost) {
        _future.emplace(std::max(now, dead->second), [this, id = completion.id] { report({id, 0, "lost"}); });
        return;
    }
    const auto reported = _pending.extract(completion.id);
    std::ranges::for_each(reported.mapped().onReport, [this](InstructionId next) { satisfy(next); });
    apply(InstructionsEnded{{dead != _dead.end() ? Completion{completion.id, 0, "lost"} : completion}});
}

void Simulator::end(InstructionId id, double seconds) {
    Pending& pending = _pending.at(id);
    const Location device = pending.instruction.location;
    if (const Job::Vice vice = viceOf(pending.instruction); vice == Job::Vice::NeverEnds) {
        _endless.emplace(device.device(), id);
        return;
    } else if (vice == Job::Vice::Crashes) {
        crashed.push_back(device.device());
        kill(device.device(), 1e-3, true);
    }
    Completion completion = execute(pending.instruction);
    completion.seconds = seconds;
    pending.ended = true;
    std::ranges::for_each(pending.onEnd, [this](InstructionId next) { satisfy(next); });
    const double delay = device.isClient() ? 0 : devices[device.device().value].roundTrip / 2;
    double& reportedAt = _reportedAt[device];
    reportedAt = std::max(reportedAt, now + (delay * std::uniform_real_distribution(1.0, 1 + (10 * _jitter))(_random)));
    _future.emplace(reportedAt, [this, completion] { report(completion); });
}

bool Simulator::step() {
    if (_alarm && (_future.empty() || std::max(*_alarm, _suspendedUntil) < _future.begin()->first)) {
        now = std::max({now, *_alarm, _suspendedUntil});
        _alarm.reset();
        apply(Tick());
        return true;
    }
    if (_future.empty())
        return false;
    const auto next = _future.extract(_future.begin());
    now = next.key();
    next.mapped()();
    return true;
}

void Simulator::runUntil(double time) {
    bool reached = false;
    _future.emplace(std::max(time, now), [&] { reached = true; });
    while (!reached)
        step();
}

void Simulator::settle() {
    while (step()) {
    }
    if (!_planner.idle())
        throw std::logic_error("the plan is stuck");
}

const Outcome& Simulator::await(TaskId task) {
    while (!_outcomes.contains(task)) {
        if (!step())
            throw std::logic_error("the plan is stuck");
    }
    return _outcomes[task];
}

Completion Simulator::execute(const Instruction& instruction) {
    const Instruction::Operation& operation = instruction.operation;
    const Location device = instruction.location;
    if (const auto* release = std::get_if<Release>(&operation))
        memory.release(release->window);
    if (!device.isClient() && (!isUp(device.device()) || _planner.members()[device.device()].lost))
        return {instruction.id, 0, "lost"};
    if (std::holds_alternative<Build>(operation)) {
        Completion built{.id = instruction.id, .signatures = SimulatedReduction::signatures()};
        built.signatures.insert(built.signatures.begin(), *_signature);
        return built;
    }
    if (const auto* meet = std::get_if<ConnectPeer>(&operation))
        return {instruction.id, 0, devices[meet->peer.value].takesCalls ? "" : "no answer"};
    if (const auto* leave = std::get_if<DisconnectPeer>(&operation))
        _left.emplace(device, leave->peer);
    try {
        if (const auto* receive = std::get_if<Receive>(&operation);
            receive && (_left.contains({device, receive->peer}) || !isUp(receive->peer))) {
            if (devices[device.device().value].stages)
                memory.move({instruction.id, device, {}, Fill{receive->window, receive->bytes, "\xCD"}});
            return {instruction.id, 0, "cut off"};
        }
        memory.move(instruction);
        if (const auto* allocate = std::get_if<Allocate>(&operation)) {
            if (devices[device.device().value].refusesMemory)
                throw std::runtime_error("out of memory");
            memory.allocate(device, *allocate, devices[device.device().value].memory);
        } else if (const auto* turn = std::get_if<GrantAccess>(&operation);
                   turn && !_planner.hasFailed(instruction.id)) {
            if (const auto taken = _turns.extract(turn->task))
                taken.mapped()();
        } else if (const auto* launch = std::get_if<Launch>(&operation);
                   launch && !_abandoned.contains(instruction.id)) {
            if (const auto job = jobOf(instruction)) {
                const auto final = finalRuns.find(*job);
                const bool differs = final != finalRuns.end() && final->second != _pending.at(instruction.id).rollbacks;
                memory.launch(device, *launch, _jobs[*job].model, _jobs[*job].size, differs ? 1 : 0);
            } else {
                SimulatedReduction::run(memory, device, launch->kernel - 1, *launch);
            }
        }
    } catch (const std::runtime_error& error) {
        return {instruction.id, 0, error.what()};
    }
    return {instruction.id};
}

} // namespace jcl::plan
