#include <jcl/plan/memory/Schedule.h>

#include <algorithm>

namespace jcl::plan {

InstructionId Schedule::issue(Instruction::Operation operation, PendingInstruction pending, InstructionIds after) {
    const auto trim = [this](InstructionIds& ids) {
        std::erase_if(ids, [this](InstructionId id) { return !isPending(id); });
        std::ranges::sort(ids);
        ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    };
    trim(pending.inputs);
    after.insert(after.end(), pending.inputs.begin(), pending.inputs.end());
    trim(after);
    if (isPending(pending.partner))
        pending.inputs.push_back(pending.partner);
    for (const InstructionId input : pending.inputs) {
        if (!pending.failure)
            pending.failure = at(input).failure;
    }

    const InstructionId id{++_last.value};
    _output.instructions.push_back({id, pending.location, std::move(after), std::move(operation)});
    if (pending.owner.waits)
        ++_awaited[pending.owner.task];
    if (pending.kind == PendingInstruction::Kind::Launch)
        _backlogs[pending.location.device()].add(id, pending.expectedSeconds, _clock.now);
    constexpr std::size_t mostRecent = 1 << 18;
    for (; !_recent.empty() && (_recent.front() == nullptr || _recent.size() >= mostRecent); ++_firstRecent)
        _recent.pop_front();
    if (_recent.emplace_back(&_pending.emplace_hint(_pending.end(), id, std::move(pending))->second)->failure)
        abandon(id);
    return id;
}

std::size_t Schedule::awaitedBy(TaskId task) const {
    const auto found = _awaited.find(task);
    return found == _awaited.end() ? 0 : found->second;
}

std::vector<InstructionId> Schedule::launchesOf(TaskId task) const {
    std::vector<InstructionId> ids;
    for (const auto& [id, pending] : _pending) {
        if (pending.kind == PendingInstruction::Kind::Launch && pending.owner.waits && pending.owner.task == task)
            ids.push_back(id);
    }
    return ids;
}

void Schedule::fail(const std::vector<InstructionId>& ids, const FailurePointer& failure) {
    if (ids.empty())
        return;
    for (auto& [id, pending] : _pending) {
        const auto hasFailed = [this](InstructionId input) { return isPending(input) && at(input).failure; };
        if (!pending.failure && (std::ranges::count(ids, id) != 0 || std::ranges::any_of(pending.inputs, hasFailed))) {
            pending.failure = failure;
            abandon(id);
        }
    }
}

void Schedule::abandon(InstructionId id) {
    if (const PendingInstruction& pending = at(id); pending.kind == PendingInstruction::Kind::Launch)
        _output.abandoned.emplace_back(pending.location.device(), id);
}

std::optional<InstructionId> Schedule::openInput(InstructionId id) const {
    const InstructionIds& inputs = at(id).inputs;
    const auto open = std::ranges::find_if(inputs, [this](InstructionId input) { return isPending(input); });
    return open == inputs.end() ? std::nullopt : std::optional(*open);
}

void Schedule::report(Completion completion) {
    _reported.push_back(std::move(completion));
}

std::optional<Completion> Schedule::nextToRetire() {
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

PendingInstruction Schedule::retire(InstructionId id) {
    PendingInstruction pending = std::move(_pending.extract(id).mapped());
    if (id.value >= _firstRecent)
        _recent[id.value - _firstRecent] = nullptr;
    while (auto kept = _kept.extract(id))
        _reported.push_back(std::move(kept.mapped()));
    if (pending.owner.waits && --_awaited[pending.owner.task] == 0)
        _awaited.erase(pending.owner.task);
    if (pending.kind == PendingInstruction::Kind::Launch)
        _backlogs[pending.location.device()].remove(id, _clock.now);
    return pending;
}

const Backlog& Schedule::backlog(DeviceId device) const {
    static const auto& none = *new Backlog();
    const auto found = _backlogs.find(device);
    return found == _backlogs.end() ? none : found->second;
}

} // namespace jcl::plan
