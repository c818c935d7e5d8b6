#include <jcl/plan/Planner.h>

#include <jcl/plan/BufferPlans.h>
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
    _world.members.add(observation.info);
    _world.costs.addDevice(observation.info, observation.roundTripSeconds);
}

void Planner::take(const MemberLost& observation) {
    Member& member = _world.members[observation.device];
    member.lost = observation.reason;
    const auto failure = makeFailure(Failure::Cause::Connection, member.info.label() + ": " + member.lost, {});
    for (const auto& [id, task] : _tasks)
        task->memberLost(observation.device, failure);
    for (const WindowId id : std::set(_world.windows.windowsOn(observation.device)))
        _world.windows.release(_world.windows.at(id), failure);
}

void Planner::take(const InstructionsEnded& observation) {
    for (const Completion& completion : observation.completions)
        land(completion);
}

void Planner::land(const Completion& completion) {
    const InstructionId id = completion.id;
    if (const Flight& flight = _world.schedule.at(id); flight.kind == Flight::Kind::Build) {
        _world.programs.built(completion);
    } else if (!completion.error.empty()) {
        const Member& member = _world.members[flight.device];
        _world.schedule.doom({id},
                             makeFailure(member.lost.empty() ? Failure::Cause::Device : Failure::Cause::Connection,
                                         member.info.label() + ": " + completion.error, flight.owner.task));
    }
    const Flight flight = _world.schedule.land(id);
    if (flight.doom)
        forgetEffects(id, flight);
    else if (flight.kind == Flight::Kind::Upload || flight.kind == Flight::Kind::Download)
        countTransfer(flight, completion.seconds);
    if (flight.job)
        flight.job->launchEnded(id, flight, completion.seconds);
    if (!flight.owner.waits)
        return;
    if (flight.doom)
        find(flight.owner.task)->fail(flight.doom);
    concludeIfEnded(flight.owner.task);
}

void Planner::countTransfer(const Flight& flight, double seconds) {
    const auto count = [&](Tally& tally) {
        (flight.kind == Flight::Kind::Upload ? tally.bytesIn : tally.bytesOut) += flight.span.size();
    };
    count(_world.members[flight.device].total);
    if (Task* task = find(flight.owner.task); task != nullptr && !task->outcome.tallies.empty())
        count(task->outcome.tallies[flight.device.value]);
    _world.costs.transferred(flight.device, flight.span.size(), seconds);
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
