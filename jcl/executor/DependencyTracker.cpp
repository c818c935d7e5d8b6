#include <jcl/executor/DependencyTracker.h>

#include <algorithm>

namespace jcl::executor {

void DependencyTracker::add(protocol::Instruction instruction, Lane lane) {
    Node& node = _nodes.try_emplace(instruction.id.value, Node{.lane = lane, .awaited = 1}).first->second;
    for (const protocol::InstructionId id : instruction.after) {
        const auto earlier = _nodes.find(id.value);
        if (earlier != _nodes.end() && id != instruction.id &&
            !(earlier->second.started && lane && earlier->second.lane == lane)) {
            earlier->second.dependants.push_back(&node);
            ++node.awaited;
        }
    }
    node.instruction = std::move(instruction);
    satisfy(node);
}

void DependencyTracker::started(protocol::InstructionId id) {
    Node& node = _nodes.at(id.value);
    node.started = true;
    std::erase_if(node.dependants, [&](Node* dependant) {
        const bool follows = node.lane && dependant->lane == node.lane;
        if (follows)
            satisfy(*dependant);
        return follows;
    });
}

void DependencyTracker::ended(protocol::InstructionId id) {
    const auto node = _nodes.extract(id.value);
    for (Node* dependant : node.mapped().dependants)
        satisfy(*dependant);
    constexpr std::size_t mostIdleBuckets = 1 << 14; // one command on scattered bytes may need far more
    if (_nodes.empty() && _nodes.bucket_count() > mostIdleBuckets)
        _nodes.rehash(0);
}

bool DependencyTracker::feedsPeer(protocol::InstructionId id) const {
    return std::ranges::any_of(_nodes.at(id.value).dependants, [](const Node* dependant) {
        return std::holds_alternative<protocol::Send>(dependant->instruction.operation);
    });
}

void DependencyTracker::satisfy(Node& node) {
    if (--node.awaited == 0)
        _ready.push_back(&node);
}

std::optional<protocol::Instruction> DependencyTracker::take() {
    if (_ready.empty())
        return std::nullopt;
    Node* node = _ready.front();
    _ready.pop_front();
    return std::move(node->instruction);
}

} // namespace jcl::executor
