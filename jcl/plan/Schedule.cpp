#include <jcl/plan/Schedule.h>

#include <algorithm>

namespace jcl::plan {

InstructionId Schedule::issue(Instruction::Operation operation, Flight flight, std::vector<InstructionId> after) {
    const auto trim = [this](std::vector<InstructionId>& ids) {
        std::erase_if(ids, [this](InstructionId id) { return !inFlight(id); });
        std::ranges::sort(ids);
        ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    };
    trim(flight.inputs);
    after.insert(after.end(), flight.inputs.begin(), flight.inputs.end());
    trim(after);
    if (inFlight(flight.partner))
        flight.inputs.push_back(flight.partner);
    for (const InstructionId input : flight.inputs) {
        if (!flight.doom)
            flight.doom = at(input).doom;
    }

    const InstructionId id{++_last.value};
    _output.instructions.push_back({id, flight.device, std::move(after), std::move(operation)});
    if (flight.owner.waits)
        ++_awaited[flight.owner.task];
    if (flight.kind == Flight::Kind::Launch)
        _backlogs[flight.device].add(id, flight.expectedSeconds, _now);
    constexpr std::size_t mostRecent = 1 << 18;
    for (; !_recent.empty() && (_recent.front() == nullptr || _recent.size() >= mostRecent); ++_firstRecent)
        _recent.pop_front();
    if (_recent.emplace_back(&_flights.emplace_hint(_flights.end(), id, std::move(flight))->second)->doom)
        abandon(id);
    return id;
}

std::size_t Schedule::awaitedBy(TaskId task) const {
    const auto found = _awaited.find(task);
    return found == _awaited.end() ? 0 : found->second;
}

std::vector<InstructionId> Schedule::launchesOf(TaskId task) const {
    std::vector<InstructionId> ids;
    for (const auto& [id, flight] : _flights) {
        if (flight.kind == Flight::Kind::Launch && flight.owner.waits && flight.owner.task == task)
            ids.push_back(id);
    }
    return ids;
}

void Schedule::doom(const std::vector<InstructionId>& ids, const FailurePointer& failure) {
    if (ids.empty())
        return;
    for (auto& [id, flight] : _flights) {
        const auto doomed = [this](InstructionId input) { return inFlight(input) && at(input).doom; };
        if (!flight.doom && (std::ranges::count(ids, id) != 0 || std::ranges::any_of(flight.inputs, doomed))) {
            flight.doom = failure;
            abandon(id);
        }
    }
}

void Schedule::abandon(InstructionId id) {
    if (const Flight& flight = at(id); flight.kind == Flight::Kind::Launch)
        _output.abandoned.emplace_back(flight.device, id);
}

std::optional<InstructionId> Schedule::openInput(InstructionId id) const {
    const std::vector<InstructionId>& inputs = _flights.at(id).inputs;
    const auto open = std::ranges::find_if(inputs, [this](InstructionId input) { return inFlight(input); });
    return open == inputs.end() ? std::nullopt : std::optional(*open);
}

void Schedule::report(Completion completion) {
    _reported.push_back(std::move(completion));
}

std::optional<Completion> Schedule::nextToLand() {
    while (!_reported.empty()) {
        Completion completion = std::move(_reported.front());
        _reported.pop_front();
        const std::optional<InstructionId> awaited = openInput(completion.id);
        if (!awaited)
            return completion;
        _kept.emplace(*awaited, std::move(completion));
    }
    return std::nullopt;
}

Flight Schedule::land(InstructionId id) {
    Flight flight = std::move(_flights.extract(id).mapped());
    if (id.value >= _firstRecent)
        _recent[id.value - _firstRecent] = nullptr;
    while (auto kept = _kept.extract(id))
        _reported.push_back(std::move(kept.mapped()));
    if (flight.owner.waits && --_awaited[flight.owner.task] == 0)
        _awaited.erase(flight.owner.task);
    if (flight.kind == Flight::Kind::Launch)
        _backlogs[flight.device].remove(id, _now);
    return flight;
}

const Backlog& Schedule::backlog(DeviceId device) const {
    static const Backlog none;
    const auto found = _backlogs.find(device);
    return found == _backlogs.end() ? none : found->second;
}

} // namespace jcl::plan
