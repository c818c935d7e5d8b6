// The expressions that come of control flow: when a block runs, what a phi is, and what a loop counts.

#include <jcl/compiler/kernel/Expressions.h>

#include <algorithm>

namespace jcl::compiler {

std::size_t Expressions::placeOf(Value instruction) const {
    return _flow.placeOf(LLVMGetInstructionParent(instruction)).value();
}

NodeId Expressions::reaches(std::size_t place) {
    if (_reaches[place])
        return *_reaches[place];
    NodeId condition = place == 0 ? access::always : access::never;
    if (place > 0 && _flow.followsDominator(place)) {
        condition = reaches(_flow.places()[place].dominator);
    } else {
        for (const std::size_t from : _flow.places()[place].predecessors)
            condition = from < place ? _graph.either(condition, passes(from, place)) : condition;
    }
    return _reaches[place].emplace(condition);
}

NodeId Expressions::passes(std::size_t from, std::size_t to) {
    const NodeId before = reaches(from);
    Value end = LLVMGetBasicBlockTerminator(_flow.places()[from].block);
    Block target = _flow.places()[to].block;
    if (_flow.places()[from].successors.size() == 1)
        return before;
    if (opcodeOf(end) == LLVMBr) {
        const NodeId condition = nodeOf(LLVMGetCondition(end));
        return _graph.both(before, LLVMGetSuccessor(end, 0) == target ? condition : _graph.negation(condition));
    }
    if (opcodeOf(end) != LLVMSwitch || bitsOf(LLVMTypeOf(LLVMGetOperand(end, 0))) == 0)
        return _graph.both(before, _graph.unknown(1));
    const bool isDefault = LLVMGetSuccessor(end, 0) == target;
    const NodeId subject = nodeOf(LLVMGetOperand(end, 0));
    NodeId matches = access::never; // a case that leads there, or with the default one that leads elsewhere
    for (unsigned i = 1; i < LLVMGetNumSuccessors(end); ++i) {
        if ((LLVMGetSuccessor(end, i) == target) != isDefault)
            matches = _graph.either(matches, _graph.apply(Op::Equal, subject, nodeOf(caseValueOf(end, i))));
    }
    return _graph.both(before, isDefault ? _graph.negation(matches) : matches);
}

/// The values that come by the edges that lead forward, or else by those that lead back.
NodeId Expressions::merge(Value phi, bool fromBehind, const std::function<NodeId(Value)>& valueOf) {
    const std::size_t place = placeOf(phi);
    std::vector<std::pair<std::size_t, NodeId>> ways;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
        if (const auto from = _flow.placeOf(LLVMGetIncomingBlock(phi, i)); from && (*from >= place) == fromBehind)
            ways.emplace_back(*from, valueOf(LLVMGetIncomingValue(phi, i)));
    }
    if (std::ranges::all_of(ways, [&](const auto& way) { return way.second == ways.front().second; }))
        return ways.front().second;
    NodeId merged = ways.front().second;
    NodeId condition = passes(ways.front().first, place);
    for (std::size_t i = 1; i < ways.size(); ++i) {
        const NodeId other = passes(ways[i].first, place);
        const NodeId chosen = _graph.choice(condition, merged, other, ways[i].second);
        const bool holdsConditions = chosen != merged && chosen != ways[i].second;
        condition = holdsConditions ? access::always : _graph.either(condition, other);
        merged = chosen;
    }
    return merged;
}

bool Expressions::isInvariant(Value value, access::LoopId loop, unsigned& budget) const {
    if (LLVMIsAInstruction(value) == nullptr || !_flow.isIn(placeOf(value), loop))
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

/// By how much the value exceeds the phi, in the phi's width, if that is the same in each round.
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
    const NodeId more = opcode == LLVMGetElementPtr ? displacementOf(value) : nodeOf(LLVMGetOperand(value, 1 - moving));
    return _graph.apply(opcode == LLVMSub ? Op::Subtract : Op::Add, *step, _graph.resize(more, bits, true));
}

NodeId Expressions::inLoop(Value phi, unsigned lane) {
    const std::size_t place = placeOf(phi);
    const access::LoopId loop = _flow.places()[place].loop;
    const NodeId first = merge(phi, false, [&](Value one) { return nodeOf(one, lane); });
    const unsigned bits = _graph[first].bits;
    if (bits == 1)
        return _graph.unknown(1);
    std::vector<std::optional<NodeId>> steps;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
        if (const auto from = _flow.placeOf(LLVMGetIncomingBlock(phi, i)); from && *from >= place)
            steps.push_back(stepOf(LLVMGetIncomingValue(phi, i), phi, loop));
    }
    if (steps.front() && std::ranges::count(steps, steps.front()) == std::ssize(steps)) {
        const NodeId rounds = _graph.resize(_graph.leaf(Op::Counter, 64, loop), bits, false);
        return _graph.apply(Op::Add, first, _graph.apply(Op::Multiply, *steps.front(), rounds));
    }
    return std::get<0>(_uncarried.emplace_back(_graph.carried(loop, first), phi, lane));
}

void Expressions::finish() {
    while (!_uncarried.empty()) {
        const auto [id, phi, lane] = _uncarried.back();
        _uncarried.pop_back();
        _graph.carry(id, merge(phi, true, [this, lane = lane](Value one) { return nodeOf(one, lane); }));
    }
}

} // namespace jcl::compiler
