#pragma once

#include <jcl/protocol/Instruction.h>

#include <deque>
#include <optional>
#include <unordered_map>

namespace jcl::executor {

/// Holds instructions until they may start. Not thread-safe.
///
/// A lane keeps order by itself, so an instruction need not wait for the end of one that has started in its own lane.
/// An instruction that the gate does not know counts as ended.
class DependencyTracker {
public:
    using Lane = std::optional<std::uint64_t>;

    void add(protocol::Instruction instruction, Lane lane);
    /// Knows something that happens elsewhere, until it is said to have `ended`.
    void expect(protocol::InstructionId id) { _nodes.try_emplace(id.value); }
    void started(protocol::InstructionId id);
    void ended(protocol::InstructionId id);

    [[nodiscard]] bool knows(protocol::InstructionId id) const { return _nodes.contains(id.value); }

    /// Whether a `Send` waits for its end.
    [[nodiscard]] bool feedsPeer(protocol::InstructionId id) const;

    /// The next instruction that may start.
    std::optional<protocol::Instruction> take();

private:
    struct Node {
        Lane lane;
        bool started = false;
        std::size_t awaited = 0;
        protocol::Instruction instruction = {};
        std::vector<Node*> dependants = {};
    };
    void satisfy(Node& node);

    std::unordered_map<std::uint64_t, Node> _nodes;
    std::deque<Node*> _ready;
};

} // namespace jcl::executor
