// The part of Expressions for control flow: the conditions of blocks, phis, and induction variables.

#include <jcl/compiler/kernel/Expressions.h>

#include <algorithm>

namespace jcl::compiler {

std::size_t Expressions::blockOf(Value instruction) const {
    return _flow.numberOf(LLVMGetInstructionParent(instruction)).value();
}

NodeId Expressions::conditionOf(std::size_t block) {
    if (_conditions[block])
        return *_conditions[block];
    NodeId condition = block == 0 ? access::always : access::never;
    if (block > 0 && _flow.runsWithDominator(block)) {
        condition = conditionOf(_flow.blocks()[block].dominator);
    } else {
        for (const std::size_t from : _flow.blocks()[block].predecessors)
            condition = from < block ? _graph.either(condition, edgeCondition(from, block)) : condition;
    }
    return _conditions[block].emplace(condition);
}

NodeId Expressions::edgeCondition(std::size_t from, std::size_t to) {
    const NodeId before = conditionOf(from);
    Value end = LLVMGetBasicBlockTerminator(_flow.blocks()[from].handle);
    Block target = _flow.blocks()[to].handle;
    if (_flow.blocks()[from].successors.size() == 1)
        return before;
    if (opcodeOf(end) == LLVMBr) {
        const NodeId condition = nodeOf(LLVMGetCondition(end));
        return _graph.both(before, LLVMGetSuccessor(end, 0) == target ? condition : _graph.negation(condition));
    }
    if (opcodeOf(end) != LLVMSwitch || bitsOf(LLVMTypeOf(LLVMGetOperand(end, 0))) == 0)
        return _graph.both(before, _graph.unknown(1));
    const bool isDefault = LLVMGetSuccessor(end, 0) == target;
    const NodeId subject = nodeOf(LLVMGetOperand(end, 0));
    NodeId matches = access::never; // the cases that go to the target; if that is the default, the other cases
    for (unsigned i = 1; i < LLVMGetNumSuccessors(end); ++i) {
        if ((LLVMGetSuccessor(end, i) == target) != isDefault)
            matches = _graph.either(matches, _graph.apply(Op::Equal, subject, nodeOf(caseValueOf(end, i))));
    }
    return _graph.both(before, isDefault ? _graph.negation(matches) : matches);
}

/// A choice among the phi's incoming values: those of its back edges, or else those of its forward edges.
NodeId Expressions::merge(Value phi, bool backEdges, const std::function<NodeId(Value)>& valueOf) {
    const std::size_t block = blockOf(phi);
    std::vector<std::pair<std::size_t, NodeId>> incoming;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
        if (const auto from = _flow.numberOf(LLVMGetIncomingBlock(phi, i)); from && (*from >= block) == backEdges)
            incoming.emplace_back(*from, valueOf(LLVMGetIncomingValue(phi, i)));
    }
    if (std::ranges::all_of(incoming, [&](const auto& edge) { return edge.second == incoming.front().second; }))
        return incoming.front().second;
    NodeId merged = incoming.front().second;
    NodeId condition = edgeCondition(incoming.front().first, block);
    for (std::size_t i = 1; i < incoming.size(); ++i) {
        const NodeId other = edgeCondition(incoming[i].first, block);
        const NodeId chosen = _graph.choice(condition, merged, other, incoming[i].second);
        const bool holdsConditions = chosen != merged && chosen != incoming[i].second;
        condition = holdsConditions ? access::always : _graph.either(condition, other);
        merged = chosen;
    }
    return merged;
}

bool Expressions::isInvariant(Value value, access::LoopId loop, unsigned& budget) const {
    if (LLVMIsAInstruction(value) == nullptr || !_flow.isIn(blockOf(value), loop))
        return LLVMIsUndef(value) == 0;
    const LLVMOpcode opcode = opcodeOf(value);
    const std::string_view function = Builtin(value).name;
    if (budget == 0 || opcode == LLVMPHI || opcode == LLVMLoad ||
        (opcode == LLVMCall && !function.starts_with("get_") && function != "min" && function != "max"))
        return false;
    --budget;
    for (int i = 0; i < LLVMGetNumOperands(value); ++i) {
        if (!isInvariant(LLVMGetOperand(value, i), loop, budget))
            return false;
    }
    return true;
}

/// `value - phi` in the phi's width, if that is loop-invariant.
std::optional<NodeId> Expressions::stepOf(Value value, Value phi, access::LoopId loop, unsigned depth) {
    const auto widthOf = [](Value one) { return isPointer(one) ? 64 : bitsOf(LLVMTypeOf(one)); };
    const unsigned bits = widthOf(phi);
    if (value == phi)
        return _graph.constant(bits, 0);
    const LLVMOpcode opcode = opcodeOf(value);
    if (LLVMIsAInstruction(value) == nullptr || widthOf(value) < bits || lanesOf(LLVMTypeOf(value)) > 1 || depth > 16)
        return std::nullopt;
    const auto invariant = [&](int i) {
        unsigned budget = 64;
        return isInvariant(LLVMGetOperand(value, i), loop, budget);
    };
    const auto inner = [&](int i) { return stepOf(LLVMGetOperand(value, i), phi, loop, depth + 1); };
    if (opcode == LLVMTrunc || opcode == LLVMSExt || opcode == LLVMZExt || (opcode == LLVMBitCast && isPointer(value)))
        return inner(0);
    if (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMGetElementPtr)
        return std::nullopt;
    const int moving = opcode == LLVMAdd && invariant(0) ? 1 : 0;
    for (int i = 0; i < LLVMGetNumOperands(value); ++i) {
        if (i != moving && !invariant(i))
            return std::nullopt;
    }
    const std::optional<NodeId> step = inner(moving);
    if (!step)
        return std::nullopt;
    const NodeId more = opcode == LLVMGetElementPtr ? gepOffsetOf(value) : nodeOf(LLVMGetOperand(value, 1 - moving));
    return _graph.apply(opcode == LLVMSub ? Op::Subtract : Op::Add, *step, _graph.resize(more, bits, true));
}

/// An induction variable becomes `first + step * iteration`. Any other phi of a loop's header becomes a carried node.
NodeId Expressions::headerPhi(Value phi, unsigned lane) {
    const std::size_t block = blockOf(phi);
    const access::LoopId loop = _flow.blocks()[block].loop;
    const NodeId first = merge(phi, false, [&](Value one) { return nodeOf(one, lane); });
    const unsigned bits = _graph[first].bits;
    if (bits == 1)
        return _graph.unknown(1);
    std::vector<std::optional<NodeId>> steps;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
        if (const auto from = _flow.numberOf(LLVMGetIncomingBlock(phi, i)); from && *from >= block)
            steps.push_back(stepOf(LLVMGetIncomingValue(phi, i), phi, loop));
    }
    if (steps.front() && std::ranges::count(steps, steps.front()) == std::ssize(steps)) {
        const NodeId iteration = _graph.resize(_graph.leaf(Op::Counter, 64, loop), bits, false);
        return _graph.apply(Op::Add, first, _graph.apply(Op::Multiply, *steps.front(), iteration));
    }
    return std::get<0>(_pendingPhis.emplace_back(_graph.carried(loop, first), phi, lane));
}

void Expressions::finish() {
    while (!_pendingPhis.empty()) {
        const auto [id, phi, lane] = _pendingPhis.back();
        _pendingPhis.pop_back();
        _graph.carry(id, merge(phi, true, [this, lane = lane](Value one) { return nodeOf(one, lane); }));
    }
}

} // namespace jcl::compiler
