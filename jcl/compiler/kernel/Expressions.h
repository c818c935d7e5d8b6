#pragma once

#include <jcl/compiler/kernel/Flow.h>
#include <jcl/compiler/kernel/Graph.h>

#include <llvm-c/Target.h>

#include <functional>

namespace jcl::compiler {

/// Translates a function's SSA values into nodes. A value that is defined in a loop stands for its latest iteration.
class Expressions {
public:
    /// With `elementwise`, the first parameter is the global id, and the others count from 0.
    Expressions(Value function, bool elementwise, const Flow& flow, Graph& graph);

    /// The node of an integer, or of one lane of an integer vector. For a pointer, its byte offset from its root.
    NodeId nodeOf(Value value, unsigned lane = 0);

    /// A condition that holds whenever the block runs. Outside loops, it holds only then.
    NodeId conditionOf(std::size_t block);
    /// The same for the branch from one block to another.
    NodeId edgeCondition(std::size_t from, std::size_t to);
    /// A condition that holds whenever that parameter is the pointer's root.
    NodeId comesFrom(Value pointer, Value parameter);

    /// Gives the loop-carried nodes their values for the next iteration. Call it last.
    void finish();

    [[nodiscard]] std::uint32_t indexOf(Value parameter) const;
    [[nodiscard]] std::uint64_t sizeOf(Type type) const { return LLVMABISizeOfType(_layout, type); }
    [[nodiscard]] std::uint64_t storedSizeOf(Type type) const { return LLVMStoreSizeOfType(_layout, type); }

private:
    NodeId translate(Value value, unsigned lane, unsigned bits);
    NodeId argument(Value parameter, std::uint64_t at, unsigned bits);
    NodeId compare(Value instruction, unsigned lane);
    NodeId gepOffsetOf(Value address);
    NodeId load(Value instruction, unsigned lane, unsigned bits);
    NodeId lookUp(Value variable, NodeId offset, unsigned bits);
    NodeId stored(Value array, Value instruction, NodeId offset, unsigned bits);
    std::optional<std::pair<NodeId, NodeId>> writtenBy(Value writer, NodeId offset, unsigned bits);
    NodeId pickLane(Value instruction, unsigned lane, unsigned bits);
    NodeId call(Value instruction, unsigned lane, unsigned bits);
    NodeId workItem(const Builtin& builtin, Value instruction, unsigned bits);

    NodeId merge(Value phi, bool backEdges, const std::function<NodeId(Value)>& valueOf);
    NodeId headerPhi(Value phi, unsigned lane);
    std::optional<NodeId> stepOf(Value value, Value phi, access::LoopId loop, unsigned depth = 0);
    [[nodiscard]] bool isInvariant(Value value, access::LoopId loop, unsigned& budget) const;
    [[nodiscard]] std::size_t blockOf(Value instruction) const;

    Value _function;
    const bool _elementwise;
    const Flow& _flow;
    Graph& _graph;
    LLVMTargetDataRef _layout;
    std::map<std::pair<Value, unsigned>, NodeId> _nodes;
    std::map<std::pair<Value, Value>, NodeId> _sources;
    std::map<Value, std::string> _tables; // empty for a variable that is no table of integers
    std::vector<std::optional<NodeId>> _conditions;
    std::vector<std::tuple<NodeId, Value, unsigned>> _pendingPhis;
    unsigned _depth = 0;
};

/// A pointer's underlying objects, seen through GEPs, casts, phis and selects. They are parameters, variables, or
/// instructions that cannot be followed, such as loads.
std::vector<Value> rootsOf(Value pointer);

} // namespace jcl::compiler
