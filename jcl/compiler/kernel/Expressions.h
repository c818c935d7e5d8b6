#pragma once

#include <jcl/compiler/kernel/Flow.h>
#include <jcl/compiler/kernel/Graph.h>

#include <llvm-c/Target.h>

#include <functional>

namespace jcl::compiler {

/// Turns the values of a function into nodes. One that is made in a loop stands for its last round so far.
class Expressions {
public:
    /// With `elementwise`, the first parameter is the global id, and the others count from 0.
    Expressions(Value function, bool elementwise, const Flow& flow, Graph& graph);

    /// An integer, or one lane of a vector of them. Of a pointer, its distance in bytes from where it comes from.
    NodeId nodeOf(Value value, unsigned lane = 0);

    /// Holds whenever the place runs. Outside loops, it holds only then.
    NodeId reaches(std::size_t place);
    NodeId passes(std::size_t from, std::size_t to);
    /// Holds whenever the pointer comes from that parameter.
    NodeId comesFrom(Value pointer, Value parameter);

    /// Completes the nodes that loops carry.
    void finish();

    [[nodiscard]] std::uint32_t indexOf(Value parameter) const;
    [[nodiscard]] std::uint64_t sizeOf(Type type) const { return LLVMABISizeOfType(_layout, type); }
    [[nodiscard]] std::uint64_t storedSizeOf(Type type) const { return LLVMStoreSizeOfType(_layout, type); }

private:
    NodeId translate(Value value, unsigned lane, unsigned bits);
    NodeId argument(Value parameter, std::uint64_t at, unsigned bits);
    NodeId compare(Value instruction, unsigned lane);
    NodeId displacementOf(Value address);
    NodeId load(Value instruction, unsigned lane, unsigned bits);
    NodeId pickLane(Value instruction, unsigned lane, unsigned bits);
    NodeId call(Value instruction, unsigned lane, unsigned bits);
    NodeId workItem(const Builtin& builtin, Value instruction, unsigned bits);

    NodeId merge(Value phi, bool fromBehind, const std::function<NodeId(Value)>& valueOf);
    NodeId inLoop(Value phi, unsigned lane);
    std::optional<NodeId> stepOf(Value value, Value phi, access::LoopId loop, unsigned depth = 0);
    [[nodiscard]] bool isInvariant(Value value, access::LoopId loop, unsigned& budget) const;
    [[nodiscard]] std::size_t placeOf(Value instruction) const;

    Value _function;
    const bool _elementwise;
    const Flow& _flow;
    Graph& _graph;
    LLVMTargetDataRef _layout;
    std::map<std::pair<Value, unsigned>, NodeId> _nodes;
    std::map<std::pair<Value, Value>, NodeId> _sources;
    std::vector<std::optional<NodeId>> _reaches;
    std::vector<std::tuple<NodeId, Value, unsigned>> _uncarried;
    unsigned _depth = 0;
};

/// Where a pointer may come from: parameters, variables, and instructions that make one out of nothing known.
std::vector<Value> rootsOf(Value pointer);

} // namespace jcl::compiler
