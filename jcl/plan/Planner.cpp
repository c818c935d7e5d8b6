#include <jcl/plan/Planner.h>

#include <jcl/plan/BoxPlan.h>
#include <jcl/plan/BufferPlans.h>
#include <jcl/plan/CopyPlan.h>
#include <jcl/plan/JobPlan.h>

namespace jcl::plan {
namespace {

constexpr std::size_t lookahead = 64;    // commands that may wait while later ones pass them
constexpr std::size_t maxFlights = 4096; // beyond which no command is begun

} // namespace

void Planner::apply(const LogEntry& entry) {
    _world.now = entry.seconds;
    std::visit([this](const auto& event) { take(event); }, entry.event);
    advance();
}

void Planner::take(const AddBuffer& command) {
    _world.windows.addBuffer(command);
}

void Planner::take(const DropBuffer& command) {
    _unplanned.push_back(std::make_shared<DropPlan>(_world, command.buffer));
}

void Planner::take(const LoadProgram& command) {
    _world.programs.load(command.source, command.devices);
}

void Planner::take(const RunJob& command) {
    enter(std::make_shared<JobPlan>(_world, command));
}

void Planner::take(const TouchBuffer& command) {
    enter(std::make_shared<TouchPlan>(_world, command));
}

void Planner::take(const FillBuffer& command) {
    enter(std::make_shared<FillPlan>(_world, command));
}

void Planner::take(const CopyBuffers& command) {
    enter(std::make_shared<CopyPlan>(_world, command));
}

void Planner::take(const CopyBox& command) {
    enter(std::make_shared<BoxPlan>(_world, command));
}

void Planner::enter(const std::shared_ptr<Task>& task) {
    _tasks.emplace_hint(_tasks.end(), task->id(), task);
    _unplanned.push_back(task);
    _world.oldestTask = _tasks.begin()->first;
}

void Planner::take(const CancelJob& command) {
    if (Task* task = find(command.task))
        task->fail(makeFailure(Failure::Cause::Cancelled, "the job was cancelled", command.task));
}

void Planner::take(const MemberJoined& observation) {
    const DeviceId device = _world.members.add(observation);
    _world.costs.addDevice(observation.info, observation.roundTripSeconds);
    _world.peers.joined(device);
    for (const auto& [id, task] : _tasks) {
        if (!task->outcome.tallies.empty())
            task->outcome.tallies.emplace_back();
    }
}

void Planner::take(const MemberLost& observation) {
    Member& member = _world.members[observation.device];
    member.lost = observation.reason;
    const auto failure = member.loss({}, observation.device);
    _world.peers.lost(observation.device);
    for (const auto& [id, task] : _tasks)
        task->memberLost(observation.device, failure);
    for (const WindowId id : std::set(_world.windows.windowsOn(observation.device)))
        _world.windows.release(_world.windows.at(id), failure);
}

void Planner::take(const PeersParted& observation) {
    _world.peers.parted(observation.first, observation.second);
}

void Planner::take(const InstructionsEnded& observation) {
    for (const Completion& completion : observation.completions)
        _world.schedule.report(completion);
    while (const auto completion = _world.schedule.nextToLand())
        land(*completion);
}

FailurePointer Planner::failureOf(const Flight& flight, const std::string& error) const {
    if (flight.device == hostDevice)
        return makeFailure(Failure::Cause::Device, error, flight.owner.task);
    const Member& member = _world.members[flight.device];
    const bool cutOff = !member.lost.empty() || _world.peers.hasParted(flight.device, flight.peer);
    return makeFailure(cutOff ? Failure::Cause::Connection : Failure::Cause::Device, member.info.label() + ": " + error,
                       flight.owner.task, flight.device);
}

void Planner::land(const Completion& completion) {
    const InstructionId id = completion.id;
    if (const Flight& flight = _world.schedule.at(id); flight.kind == Flight::Kind::Build)
        _world.programs.built(completion);
    else if (flight.kind == Flight::Kind::Meet)
        _world.peers.met(flight.device, flight.peer, completion.error.empty());
    else if (!completion.error.empty() && !flight.doom)
        _world.schedule.doom({id}, failureOf(flight, completion.error));
    const Flight flight = _world.schedule.land(id);
    if (flight.doom)
        forgetEffects(id, flight);
    else
        countTransfer(flight, completion.seconds);
    if (flight.job && completion.endedAt != 0) {
        Outcome& outcome = flight.job->outcome;
        outcome.endedAt = _world.members[flight.device].clock.place(completion.endedAt, _world.now);
        outcome.startedAt = outcome.endedAt - completion.seconds;
    }
    if (flight.job)
        flight.job->launchEnded(id, flight, completion.seconds);
    if (!flight.owner.waits)
        return;
    if (flight.doom)
        find(flight.owner.task)->fail(flight.doom);
    concludeIfEnded(flight.owner.task);
}

void Planner::countTransfer(const Flight& flight, double seconds) {
    using Kind = Flight::Kind;
    const bool inward = flight.kind == Kind::Upload || flight.kind == Kind::Receive;
    if (!inward && flight.kind != Kind::Download && flight.kind != Kind::Send)
        return;
    const std::uint64_t bytes = flight.span.size();
    Tally moved;
    (inward ? moved.bytesIn : moved.bytesOut) = bytes;
    moved.bytesRepartitioned = inward && flight.repartitions ? bytes : 0;
    if (flight.peer == hostDevice) { // only these are timed: one between peers may have waited for either
        (inward ? moved.bytesFromClient : moved.bytesToClient) = bytes;
        _world.costs.transferred(flight.device, bytes, seconds);
    }
    _world.members[flight.device].total.add(moved);
    if (Task* task = find(flight.owner.task); task != nullptr && !task->outcome.tallies.empty())
        task->outcome.tallies[flight.device.value].add(moved);
}

void Planner::forgetEffects(InstructionId id, const Flight& flight) {
    for (const Effect& effect : flight.effects) {
        Window* window = _world.windows.find(effect.window);
        if (window == nullptr)
            continue;
        if (flight.kind == Flight::Kind::Allocate) {
            _world.windows.release(*window, flight.doom);
            continue;
        }
        window->uses.visit(effect.bytes, [&](Interval run, const Window::Use& use) {
            if (use.writer == id)
                _world.windows.buffer(effect.buffer).directory.lost(run, effect.window, flight.doom);
        });
    }
}

void Planner::advance() {
    std::vector<Task*> waiting;
    for (auto next = _unplanned.begin(); next != _unplanned.end() && waiting.size() < lookahead;) {
        Task& task = **next;
        if (!task.planned) {
            if (_world.schedule.size() >= maxFlights)
                return;
            const auto blocker = std::find_if(waiting.rbegin(), waiting.rend(),
                                              [&](const Task* earlier) { return task.conflicts(*earlier); });
            if (blocker == waiting.rend())
                task.advance();
            else
                task.blockedBy(**blocker);
        }
        if (task.planned) {
            concludeIfEnded(task.id());
            next = _unplanned.erase(next);
        } else {
            waiting.push_back(&task);
            ++next;
        }
    }
}

void Planner::concludeIfEnded(TaskId id) {
    Task* task = find(id);
    if (task == nullptr || !task->planned || _world.schedule.awaitedBy(id) > 0)
        return;
    task->conclude();
    task->outcome.progress = task->outcome.failure ? task->progress() : 1;
    _world.output.outcomes.push_back(std::move(task->outcome));
    _tasks.erase(id);
    if (!_tasks.empty())
        _world.oldestTask = _tasks.begin()->first;
}

Task* Planner::find(TaskId id) const {
    const auto found = _tasks.find(id);
    return found == _tasks.end() ? nullptr : found->second.get();
}

} // namespace jcl::plan
