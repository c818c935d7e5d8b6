#include <jcl/engine/replica/Replica.h>

#include <jcl/protocol/Encoding.h>
#include <jcl/system/Clock.h>

#include <cstdio>
#include <utility>

namespace jcl::engine {

using protocol::Completion;
using protocol::Instruction;

double Replica::ownSeconds() {
    const transport::Unreplicated unreplicated;
    return system::steadySeconds();
}

Replica::Lane& Replica::enterLane(Instruction& instruction, bool repeat, std::vector<Instruction>& own) {
    Lane& lane = _lanes[instruction.location];
    if (std::exchange(lane.inRepeats, repeat) != repeat) {
        lane.fence = {repeatBit + fenceBit + _fences++};
        lane.uses.clear();
        Instruction& fence = own.emplace_back(Instruction{lane.fence, instruction.location, {}, protocol::Release()});
        for (const auto& [id, running] : _running) {
            if (running.location == instruction.location)
                fence.after.push_back({id});
        }
        _running[lane.fence.value] = {instruction.location};
        ++_ownRepeats;
    }
    if (_running.contains(lane.fence.value))
        instruction.after.push_back(lane.fence);
    return lane;
}

void Replica::admit(Instruction instruction, std::vector<Instruction>& own) {
    const bool onHost = instruction.location.isClient();
    const bool here = !onHost && _members[instruction.location.device()].info.rank == _rank;
    const bool everywhere = onHost || std::holds_alternative<protocol::Download>(instruction.operation);
    if (here)
        enterLane(instruction, false, own);
    if (here || everywhere) {
        _running[instruction.id.value] = {instruction.location, everywhere};
        own.push_back(std::move(instruction));
    }
}

void Replica::admit(const plan::PlanCache::Plan& plan, const protocol::KernelCall* call,
                    std::vector<Instruction>& own) {
    constexpr std::size_t mostTimings = 4096;
    const std::uint64_t first = repeatBit + (_repeats++ * plan::PlanCache::mostInstructions); // alike on all ranks
    ++_openRepeats;
    for (std::size_t i = 0; i < plan.instructions.size(); ++i) {
        const auto& [location, operation, uses] = plan.instructions[i];
        if (_members[location.device()].info.rank != _rank)
            continue;
        Instruction instruction{{first + i}, location, {}, plan.operation(i, call)};
        if (auto* receive = std::get_if<protocol::Receive>(&instruction.operation))
            receive->send = {first};
        Lane& lane = enterLane(instruction, true, own);
        Running& running = _running[instruction.id.value] = {instruction.location};
        for (const auto& [window, bytes, writes] : uses) {
            lane.uses[window].addPredecessors(bytes, writes, instruction.after);
            lane.uses[window].add(instruction.id, bytes, writes,
                                  [this](protocol::InstructionId id) { return _running.contains(id.value); });
        }
        std::erase(instruction.after, instruction.id);
        std::ranges::sort(instruction.after);
        instruction.after.erase(std::ranges::unique(instruction.after).begin(), instruction.after.end());
        if (auto* launch = std::get_if<protocol::Launch>(&instruction.operation)) { // short ones go in batches
            if (_ownRepeats == 0 && _timings.size() > mostTimings)
                _timings.clear();
            running.timing = &_timings[{instruction.location.device().value, launch->program.value, launch->kernel,
                                        launch->range.items()}];
            launch->expectedSeconds = *running.timing;
        }
        ++_ownRepeats;
        own.push_back(std::move(instruction));
    }
}

void Replica::ended(Completion completion) {
    const Running running = _running.extract(completion.id.value).mapped();
    const bool planned = completion.id.value < repeatBit;
    if (completion.fatal || (!planned && !completion.error.empty()))
        _message.fault = _members[running.location.device()].info.label() + ": " + completion.error;
    if (running.timing != nullptr)
        *running.timing = completion.seconds;
    if (planned)
        (running.everywhere ? _message.everywhere : _message.own).push_back(std::move(completion));
    else
        --_ownRepeats;
}

std::string Replica::takeMessage() {
    _message.seconds = ownSeconds() - _opened;
    _message.openRepeats = _ownRepeats;
    if (_rank == 0)
        _message.submissions.swap(_submissions);
    _submissions.clear();
    for (Submission& submission : _message.submissions)
        submission.seconds -= _opened;
    return protocol::wireOf(std::exchange(_message, {}));
}

Replica::Round Replica::merge(const std::vector<std::string>& messages) {
    Round round;
    std::deque<Completion> completions;
    _openRepeats = 0;
    for (const std::string& message : messages) {
        auto one = protocol::fromWire<RoundMessage>(message);
        if (!one.fault.empty())
            ranks.stop(one.fault);
        if (&message == messages.data()) {
            _seconds = one.seconds;
            round.submissions = std::move(one.submissions);
        }
        _openRepeats = std::max(_openRepeats, one.openRepeats);
        for (Completion& completion : one.own) {
            if (!completion.data.empty()) {
                std::fwrite(completion.data.data(), 1, completion.data.size(), stdout);
                std::fflush(stdout);
            }
            completions.push_back(std::move(completion));
        }
        for (Completion& completion : one.everywhere) {
            const protocol::InstructionId id = completion.id;
            auto& [count, kept] = _partly[id];
            if (count++ == 0 || completion.seconds > 0 || !completion.error.empty() ||
                completion.traced.end != 0) // prefer the completion from the download's own device
                kept = std::move(completion);
            if (count == messages.size())
                completions.push_back(std::move(_partly.extract(id).mapped().second));
        }
    }
    // Sorts by id, so that each completion's inputs retire before it. Sorts pointers, as completions are slow to move.
    std::vector<std::pair<protocol::InstructionId, Completion*>> order;
    order.reserve(completions.size());
    for (Completion& completion : completions)
        order.emplace_back(completion.id, &completion);
    std::ranges::sort(order);
    round.completions.reserve(order.size());
    for (const auto& [id, completion] : order)
        round.completions.push_back(std::move(*completion));
    return round;
}

} // namespace jcl::engine
