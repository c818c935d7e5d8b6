#include <tests/plan/Simulator.h>

#include <cstring>
#include <stdexcept>
#include <utility>

namespace jcl::plan {

Simulator::Simulator(std::vector<Device> all, unsigned seed, double jitter)
    : devices(std::move(all)), _random(seed), _jitter(jitter) {
    _signature->name = "k";
    _signature->maxGroupSize = 256;
    _signature->parameters.resize(3);
    for (const Device& device : devices) {
        DeviceInfo info;
        info.name = "device " + std::to_string(&device - devices.data());
        info.memoryBytes = info.maxAllocationBytes = device.memory;
        info.type = device.type;
        info.maxGroupSize = 256;
        info.maxGroupExtent = {256, 256, 256};
        info.usesClientMemory = device.inPlace;
        apply(MemberJoined{info, device.roundTrip});
    }
}

std::uint8_t Simulator::compute(const Job& job, std::uint64_t index, std::uint8_t old, std::uint64_t size,
                                const std::function<std::uint8_t(std::uint64_t)>& at) {
    if (job.mode == AccessMode::Out && index % 3 == 0)
        return old;
    return static_cast<std::uint8_t>((job.mode == AccessMode::InOut ? old * 3 : 1) + index +
                                     at(index - std::min(index, job.halo)) + at(std::min(index + job.halo, size - 1)));
}

BufferId Simulator::addBuffer(std::uint64_t size) {
    const auto& bytes = _buffers.emplace_back(std::make_shared<Bytes>(size));
    apply(AddBuffer{{_buffers.size()}, {bytes, reinterpret_cast<std::byte*>(bytes->data())}, size, true});
    return {_buffers.size()};
}

TaskId Simulator::submit(const Job& job, bool sharesOnly) {
    const auto access = [&](BufferId buffer, AccessMode mode, std::uint64_t halo) {
        return CallArgument{
            .access = {
                buffer, _buffers[buffer.value - 1]->size(), mode, {AccessPattern::Kind::Slice, 1, 0, halo, halo}}};
    };
    auto call =
        std::make_shared<KernelCall>(KernelCall{_source,
                                                _signature,
                                                {1, {job.steps.size(), 1, 1}, {job.steps.begin}, {job.group, 1, 1}},
                                                {access(job.from, AccessMode::In, job.halo),
                                                 access(job.to, job.mode, 0),
                                                 {.value = std::to_string(_jobs.size())}},
                                                {},
                                                job.balancing});
    while (call->devices.size() < devices.size())
        call->devices.push_back({call->devices.size()});
    _jobs.push_back(job);
    apply(RunJob{{++_lastTask.value}, call, sharesOnly});
    return _lastTask;
}

TaskId Simulator::read(BufferId buffer, Interval bytes, TouchBuffer::Kind kind) {
    const TaskId task{++_lastTask.value};
    _turns[task] = [this, task, bytes, data = _buffers[buffer.value - 1]->data()] {
        results[task].assign(data + bytes.begin, data + bytes.end);
    };
    apply(TouchBuffer{task, buffer, bytes, kind});
    return task;
}

TaskId Simulator::write(BufferId buffer, std::uint64_t offset, Bytes bytes) {
    const TaskId task{++_lastTask.value};
    const Interval where{offset, offset + bytes.size()};
    _turns[task] = [bytes = std::move(bytes), data = _buffers[buffer.value - 1]->data() + offset] {
        std::ranges::copy(bytes, data);
    };
    apply(TouchBuffer{task, buffer, where, TouchBuffer::Kind::Write});
    return task;
}

void Simulator::apply(LogEntry::Event event) {
    _planner.apply(log.emplace_back(LogEntry{now, std::move(event)}));
    const Output output = std::exchange(_planner.output(), {});
    for (const Instruction& instruction : output.instructions) {
        _waiting.push_back(given.emplace_back(instruction));
        _unfinished.insert(instruction.id);
    }
    for (const auto& [device, id] : output.abandoned)
        _abandoned.insert(id);
    for (const Outcome& outcome : output.outcomes)
        _outcomes[outcome.task] = outcome;
    if (output.wakeAt)
        _alarm = std::min(*output.wakeAt, _alarm.value_or(*output.wakeAt));
    startReady();
}

double Simulator::secondsOf(const Instruction& instruction) {
    if (instruction.device == hostDevice || _abandoned.contains(instruction.id))
        return 0;
    const Device& device = devices[instruction.device.value];
    double seconds = 1e-5;
    if (const auto* upload = std::get_if<Upload>(&instruction.operation))
        seconds = static_cast<double>(upload->bytes.size()) / device.bytesPerSecond;
    if (const auto* download = std::get_if<Download>(&instruction.operation))
        seconds = static_cast<double>(download->bytes.size()) / device.bytesPerSecond;
    if (const auto* launch = std::get_if<Launch>(&instruction.operation)) {
        for (std::uint64_t step = launch->steps.begin; step < launch->steps.end; ++step)
            seconds += device.secondsPerStep * (difficulty ? difficulty(step) : 1);
    }
    return seconds * std::uniform_real_distribution(1.0, 1 + _jitter)(_random);
}

void Simulator::startReady() {
    _waiting.remove_if([this](const Instruction& instruction) {
        if (std::ranges::any_of(instruction.after, [this](InstructionId id) { return _unfinished.contains(id); }))
            return false;
        const bool far = instruction.device != hostDevice && instruction.after.empty();
        const double seconds = secondsOf(instruction);
        double& freeAt = _freeAt[{instruction.device, instruction.operation.index()}];
        freeAt = std::max(freeAt, now + (far ? devices[instruction.device.value].roundTrip : 0)) + seconds;
        _running.emplace(freeAt, std::pair(instruction, seconds));
        return true;
    });
}

bool Simulator::step() {
    if (_alarm && (_running.empty() || *_alarm < _running.begin()->first)) {
        now = std::max(now, *_alarm);
        _alarm.reset();
        apply(Tick());
        return true;
    }
    if (_running.empty())
        return false;
    const auto next = _running.extract(_running.begin());
    const auto& [instruction, seconds] = next.mapped();
    now = next.key();
    Completion completion = execute(instruction);
    completion.seconds = seconds;
    _unfinished.erase(instruction.id);
    apply(InstructionsEnded{{completion}});
    return true;
}

const Outcome& Simulator::await(TaskId task) {
    while (!_outcomes.contains(task)) {
        if (!step())
            throw std::logic_error("the plan is stuck");
    }
    return _outcomes[task];
}

std::uint8_t* Simulator::at(WindowId window, Interval bytes) {
    const auto found = windows.find(window);
    if (found == windows.end())
        throw std::runtime_error("no such window");
    auto& [covered, memory] = found->second;
    if (!covered.contains(bytes))
        throw std::logic_error("outside the window");
    return &memory[bytes.begin - covered.begin];
}

void Simulator::launch(const Launch& launch) {
    const Job& job = _jobs[std::stoul(launch.arguments[2].value)];
    const auto byte = [&](std::size_t argument, std::uint64_t index) -> std::uint8_t& {
        const LaunchArgument& pointer = launch.arguments[argument];
        if (pointer.kind == LaunchArgument::Kind::Window)
            return *at(pointer.window, {index, index + 1});
        if (!pointer.bytes.contains({index, index + 1}))
            throw std::logic_error("outside the client's memory");
        return reinterpret_cast<std::uint8_t*>(pointer.host)[index - pointer.bytes.begin];
    };
    const std::function<std::uint8_t(std::uint64_t)> input = [&](std::uint64_t index) { return byte(0, index); };
    for (std::uint64_t i = job.steps.begin + launch.steps.begin; i < job.steps.begin + launch.steps.end; ++i)
        byte(1, i) = compute(job, i, byte(1, i), _buffers[job.from.value - 1]->size(), input);
}

Completion Simulator::execute(const Instruction& instruction) {
    const Instruction::Operation& operation = instruction.operation;
    if (const auto* release = std::get_if<Release>(&operation))
        windows.erase(release->window);
    if (instruction.device != hostDevice && !_planner.members()[instruction.device].lost.empty())
        return {instruction.id, 0, "lost"};
    try {
        if (std::holds_alternative<Build>(operation))
            return {.id = instruction.id, .signatures = {*_signature}};
        if (const auto* allocate = std::get_if<Allocate>(&operation)) {
            if (devices[instruction.device.value].refusesMemory)
                throw std::runtime_error("out of memory");
            windows[allocate->window] = {allocate->bytes, Bytes(allocate->bytes.size(), 0xAB)};
        } else if (const auto* upload = std::get_if<Upload>(&operation)) {
            std::memcpy(at(upload->window, upload->bytes), upload->host, upload->bytes.size());
        } else if (const auto* download = std::get_if<Download>(&operation)) {
            std::memcpy(download->host, at(download->window, download->bytes), download->bytes.size());
        } else if (const auto* copy = std::get_if<Copy>(&operation)) {
            std::memcpy(at(copy->to, copy->bytes), at(copy->from, copy->bytes), copy->bytes.size());
        } else if (const auto* clear = std::get_if<Clear>(&operation)) {
            std::memset(at(clear->window, clear->bytes), 0, clear->bytes.size());
        } else if (const auto* turn = std::get_if<HostTurn>(&operation);
                   turn != nullptr && !_planner.doomed(instruction.id)) {
            _turns.at(turn->task)();
        } else if (std::holds_alternative<Launch>(operation) && !_abandoned.contains(instruction.id)) {
            launch(std::get<Launch>(operation));
        }
    } catch (const std::runtime_error& error) {
        return {instruction.id, 0, error.what()};
    }
    return {instruction.id};
}

} // namespace jcl::plan
