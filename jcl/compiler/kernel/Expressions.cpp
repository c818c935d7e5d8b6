#include <jcl/compiler/kernel/Expressions.h>

#include <algorithm>
#include <set>

namespace jcl::compiler {
namespace {

std::optional<std::pair<Op, bool>> binaryOperatorOf(LLVMOpcode opcode) {
    static const std::map<LLVMOpcode, std::pair<Op, bool>> operators{
        {LLVMAdd, {Op::Add, true}},          {LLVMSub, {Op::Subtract, true}},  {LLVMMul, {Op::Multiply, true}},
        {LLVMSDiv, {Op::Divide, true}},      {LLVMUDiv, {Op::Divide, false}},  {LLVMSRem, {Op::Remainder, true}},
        {LLVMURem, {Op::Remainder, false}},  {LLVMShl, {Op::ShiftLeft, true}}, {LLVMAShr, {Op::ShiftRight, true}},
        {LLVMLShr, {Op::ShiftRight, false}}, {LLVMAnd, {Op::BitAnd, true}},    {LLVMOr, {Op::BitOr, true}},
        {LLVMXor, {Op::BitXor, true}}};
    const auto found = operators.find(opcode);
    return found == operators.end() ? std::nullopt : std::optional(found->second);
}

} // namespace

std::vector<Value> rootsOf(Value pointer) {
    std::vector<Value> roots;
    std::set<Value> seen;
    for (std::vector worklist{pointer}; !worklist.empty();) {
        Value value = worklist.back();
        worklist.pop_back();
        if (!seen.insert(value).second)
            continue;
        if (isGepOrCast(value)) {
            worklist.push_back(LLVMGetOperand(value, 0));
        } else if (opcodeOf(value) == LLVMPHI || opcodeOf(value) == LLVMSelect) {
            for (int i = opcodeOf(value) == LLVMSelect ? 1 : 0; i < LLVMGetNumOperands(value); ++i)
                worklist.push_back(LLVMGetOperand(value, i));
        } else if (LLVMIsNull(value) == 0 && LLVMIsUndef(value) == 0) {
            roots.push_back(value);
        }
    }
    return roots;
}

Expressions::Expressions(Value function, bool elementwise, const Flow& flow, Graph& graph)
    : _function(function), _elementwise(elementwise), _flow(flow), _graph(graph),
      _layout(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function))), _conditions(flow.blocks().size()) {}

std::uint32_t Expressions::indexOf(Value parameter) const {
    std::uint32_t index = 0;
    while (LLVMGetParam(_function, index) != parameter)
        ++index;
    return index - (_elementwise ? 1 : 0);
}

NodeId Expressions::nodeOf(Value value, unsigned lane) {
    constexpr unsigned maxDepth = 1000;
    const std::pair key(value, lanesOf(LLVMTypeOf(value)) == 1 ? 0 : lane);
    if (const auto found = _nodes.find(key); found != _nodes.end())
        return found->second;
    const unsigned bits = isPointer(value) ? 64 : bitsOf(LLVMTypeOf(value));
    const NodeId id = ++_depth > maxDepth ? _graph.unknown(bits) : translate(value, key.second, bits);
    --_depth;
    return LLVMIsUndef(value) != 0 ? id : _nodes[key] = id;
}

NodeId Expressions::argument(Value parameter, std::uint64_t at, unsigned bits) {
    if (_elementwise && parameter == LLVMGetFirstParam(_function))
        return _graph.resize(_graph.leaf(Op::GlobalId, 64), bits, false);
    if (bits % 8 != 0 || at > UINT32_MAX)
        return _graph.unknown(bits);
    return _graph.leaf(Op::Argument, bits, (std::uint64_t{indexOf(parameter)} << 32) + at);
}

NodeId Expressions::translate(Value value, unsigned lane, unsigned bits) {
    if (LLVMIsAConstantInt(value) != nullptr)
        return _graph.constant(bits, LLVMConstIntGetZExtValue(value));
    if (LLVMIsAGlobalVariable(value) != nullptr || LLVMIsAAllocaInst(value) != nullptr)
        return _graph.constant(bits, 0);
    if (LLVMIsAArgument(value) != nullptr)
        return isPointer(value) ? _graph.constant(bits, 0) : argument(value, lane * bits / 8, bits);
    if (Value element = LLVMIsAConstant(value) != nullptr && lanesOf(LLVMTypeOf(value)) > 1
                            ? LLVMGetAggregateElement(value, lane)
                            : nullptr)
        return nodeOf(element);
    const LLVMOpcode opcode = opcodeOf(value);
    const auto operand = [&](unsigned i) { return nodeOf(LLVMGetOperand(value, i), lane); };
    if (const auto known = binaryOperatorOf(opcode)) {
        const NodeId left = operand(0);
        return _graph.apply(known->first, left, operand(1), known->second);
    }
    switch (opcode) {
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        return bitsOf(LLVMTypeOf(LLVMGetOperand(value, 0))) == 0 ? _graph.unknown(bits)
                                                                 : _graph.resize(operand(0), bits, opcode == LLVMSExt);
    case LLVMBitCast:
    case LLVMAddrSpaceCast:
        return isPointer(value) ? operand(0) : _graph.unknown(bits);
    case LLVMGetElementPtr: {
        const NodeId base = operand(0);
        return _graph.apply(Op::Add, base, gepOffsetOf(value));
    }
    case LLVMICmp:
        return compare(value, lane);
    case LLVMSelect: {
        const std::array operands{operand(0), operand(1), operand(2)};
        return _graph.select(operands[0], operands[1], operands[2]);
    }
    case LLVMPHI:
        return _flow.isHeader(blockOf(value)) ? headerPhi(value, lane)
                                              : merge(value, false, [&](Value one) { return nodeOf(one, lane); });
    case LLVMLoad:
        return load(value, lane, bits);
    case LLVMExtractElement:
    case LLVMInsertElement:
    case LLVMShuffleVector:
        return pickLane(value, lane, bits);
    case LLVMCall:
        return call(value, lane, bits);
    default:
        return _graph.unknown(bits);
    }
}

NodeId Expressions::compare(Value instruction, unsigned lane) {
    Value first = LLVMGetOperand(instruction, 0);
    Value second = LLVMGetOperand(instruction, 1);
    const bool pointers = isPointer(first);
    const auto isPlain = [](Value pointer) {
        return LLVMIsAConstant(pointer) == nullptr && rootsOf(pointer).size() == 1;
    };
    if (pointers ? !isPlain(first) || !isPlain(second) || rootsOf(first) != rootsOf(second)
                 : bitsOf(LLVMTypeOf(first)) == 0)
        return _graph.unknown(1);
    NodeId left = nodeOf(first, lane);
    NodeId right = nodeOf(second, lane);
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(instruction);
    const auto isAmong = [&](std::initializer_list<LLVMIntPredicate> some) {
        return std::ranges::count(some, predicate) != 0;
    };
    if (isAmong({LLVMIntUGT, LLVMIntSGT, LLVMIntULE, LLVMIntSLE}))
        std::swap(left, right);
    const NodeId plain = isAmong({LLVMIntEQ, LLVMIntNE})
                             ? _graph.apply(Op::Equal, left, right)
                             : _graph.apply(Op::Less, left, right, pointers || predicate >= LLVMIntSGT);
    return isAmong({LLVMIntNE, LLVMIntUGE, LLVMIntSGE, LLVMIntULE, LLVMIntSLE}) ? _graph.negation(plain) : plain;
}

NodeId Expressions::gepOffsetOf(Value address) {
    NodeId sum = _graph.constant(64, 0);
    Type type = LLVMGetGEPSourceElementType(address);
    for (int i = 1; i < LLVMGetNumOperands(address); ++i) {
        Value index = LLVMGetOperand(address, i);
        NodeId term = 0;
        if (i > 1 && isA(type, LLVMStructTypeKind)) {
            const auto field = static_cast<unsigned>(LLVMConstIntGetZExtValue(index));
            term = _graph.constant(64, LLVMOffsetOfElement(_layout, type, field));
            type = LLVMStructGetTypeAtIndex(type, field);
        } else {
            type = i == 1 ? type : LLVMGetElementType(type);
            const NodeId count =
                bitsOf(LLVMTypeOf(index)) == 0 ? _graph.unknown(64) : _graph.resize(nodeOf(index), 64, true);
            term = _graph.apply(Op::Multiply, _graph.constant(64, sizeOf(type)), count);
        }
        sum = _graph.apply(Op::Add, sum, term);
    }
    return sum;
}

NodeId Expressions::pickLane(Value instruction, unsigned lane, unsigned bits) {
    Value vector = LLVMGetOperand(instruction, 0);
    const unsigned lanes = lanesOf(LLVMTypeOf(vector));
    if (opcodeOf(instruction) == LLVMShuffleVector) {
        const int picked = LLVMIsAInstruction(instruction) != nullptr ? LLVMGetMaskValue(instruction, lane) : -1;
        return picked < 0 ? _graph.unknown(bits) : nodeOf(LLVMGetOperand(instruction, picked / lanes), picked % lanes);
    }
    Value index = LLVMIsAConstantInt(LLVMGetOperand(instruction, LLVMGetNumOperands(instruction) - 1));
    if (index == nullptr || LLVMConstIntGetZExtValue(index) >= lanes)
        return _graph.unknown(bits);
    const auto named = static_cast<unsigned>(LLVMConstIntGetZExtValue(index));
    if (opcodeOf(instruction) == LLVMExtractElement)
        return nodeOf(vector, named);
    return named == lane ? nodeOf(LLVMGetOperand(instruction, 1)) : nodeOf(vector, lane);
}

NodeId Expressions::comesFrom(Value pointer, Value parameter) {
    while (isGepOrCast(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    const std::vector<Value> roots = rootsOf(pointer);
    if (const bool may = std::ranges::count(roots, parameter) != 0; !may || roots.size() == 1)
        return may ? access::always : access::never;
    const std::pair key(pointer, parameter);
    if (const auto found = _sources.find(key); found != _sources.end())
        return found->second;
    const auto source = [&](Value one) { return comesFrom(one, parameter); };
    if (opcodeOf(pointer) == LLVMPHI)
        return _sources[key] = _flow.isHeader(blockOf(pointer)) ? _graph.unknown(1) : merge(pointer, false, source);
    const std::array operands{nodeOf(LLVMGetOperand(pointer, 0)), source(LLVMGetOperand(pointer, 1)),
                              source(LLVMGetOperand(pointer, 2))};
    return _sources[key] = _graph.select(operands[0], operands[1], operands[2]);
}

} // namespace jcl::compiler
