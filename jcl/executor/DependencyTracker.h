#pragma once

#include <jcl/protocol/Instruction.h>

#include <deque>
#include <optional>
#include <unordered_map>

namespace jcl::executor {

/// Holds each instruction back until the instructions that it depends on allow it to start. Not thread-safe.
///
/// A lane is an in-order queue, so a dependency in the instruction's own lane need only have started, not ended. A
/// dependency that the tracker does not know counts as ended.
class DependencyTracker {
public:
    using Lane = std::optional<std::uint64_t>;

    void add(protocol::Instruction instruction, Lane lane);
    /// Registers an outside event, on which instructions may depend until `ended` is called for it.
    void expect(protocol::InstructionId id) { _nodes.try_emplace(id.value); }
    void started(protocol::InstructionId id);
    void ended(protocol::InstructionId id);

    [[nodiscard]] bool knows(protocol::InstructionId id) const { return _nodes.contains(id.value); }

    /// Whether a `Send` is waiting for this instruction to end.
    [[nodiscard]] bool feedsPeer(protocol::InstructionId id) const;

    /// The next instruction that may start.
    std::optional<protocol::Instruction> take();

private:
    struct Node {
        Lane lane;
        bool started = false;
        std::size_t awaited = 0;
        protocol::Instruction instruction = {};
        protocol::PooledVector<Node*> dependants = {};
    };
    void satisfy(Node& node);

    std::unordered_map<std::uint64_t, Node, std::hash<std::uint64_t>, std::equal_to<>,
                       protocol::PooledAllocator<std::pair<const std::uint64_t, Node>>>
        _nodes;
    std::deque<Node*> _ready;
};

} // namespace jcl::executor
