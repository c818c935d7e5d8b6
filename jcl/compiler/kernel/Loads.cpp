// The part of Expressions for what a load gives: a field of an argument, an entry of a constant table, what was stored
// in a private array, or an element of a buffer.

#include <jcl/compiler/kernel/Expressions.h>
#include <jcl/protocol/Bytes.h>

#include <algorithm>
#include <bit>

namespace jcl::compiler {
namespace {

/// Adds the instructions that write through the pointer, or through any that is derived from it. Returns false if it is
/// used in any other way than to load, store and copy.
bool findWriters(Value pointer, std::vector<Value>& writers) {
    return std::ranges::all_of(listOf(pointer, LLVMGetFirstUse, LLVMGetNextUse), [&](LLVMUseRef use) {
        Value user = LLVMGetUser(use);
        if (isGepOrCast(user))
            return findWriters(user, writers);
        const bool copies = Builtin(user).name.starts_with("llvm.mem");
        const bool stores = opcodeOf(user) == LLVMStore && LLVMGetOperand(user, 0) != pointer;
        if (stores || (copies && LLVMGetOperand(user, 0) == pointer))
            writers.push_back(user);
        return stores || copies || opcodeOf(user) == LLVMLoad;
    });
}

/// Writes a constant that has only integers at the start of `bytes`. Returns false for any other.
bool flatten(Value constant, LLVMTargetDataRef layout, std::span<char> bytes) {
    Type type = LLVMTypeOf(constant);
    if (LLVMIsNull(constant) != 0 || LLVMIsUndef(constant) != 0)
        return true;
    if (isA(type, LLVMIntegerTypeKind) && bitsOf(type) != 0 && LLVMIsAConstantInt(constant) != nullptr) {
        protocol::packed(LLVMConstIntGetZExtValue(constant)).copy(bytes.data(), LLVMStoreSizeOfType(layout, type));
        return true;
    }
    unsigned i = 0;
    for (Value part = nullptr; (part = LLVMGetAggregateElement(constant, i)) != nullptr; ++i) {
        const std::uint64_t at = isA(type, LLVMStructTypeKind) ? LLVMOffsetOfElement(layout, type, i)
                                                               : i * LLVMABISizeOfType(layout, LLVMTypeOf(part));
        if (!flatten(part, layout, bytes.subspan(at)))
            return false;
    }
    return i > 0;
}

bool precedesInBlock(Value one, Value other) {
    while (one != nullptr && one != other)
        one = LLVMGetNextInstruction(one);
    return one != nullptr;
}

} // namespace

NodeId Expressions::load(Value instruction, unsigned lane, unsigned bits) {
    Value pointer = LLVMGetOperand(instruction, 0);
    const std::vector<Value> roots = rootsOf(pointer);
    if (isPointer(instruction) || roots.size() != 1 || bits < 8 || !std::has_single_bit(bits) ||
        LLVMGetVolatile(instruction) != 0)
        return _graph.unknown(bits);
    Value root = roots.front();
    const NodeId offset = _graph.apply(Op::Add, nodeOf(pointer), _graph.constant(64, lane * bits / 8));
    if (LLVMIsAGlobalVariable(root) != nullptr)
        return lookUp(root, offset, bits);
    if (LLVMIsAAllocaInst(root) != nullptr)
        return stored(root, instruction, offset, bits);
    if (LLVMIsAArgument(root) == nullptr)
        return _graph.unknown(bits);
    if (spaceOf(root) == GlobalSpace || spaceOf(root) == ConstantSpace)
        return LLVMGetAlignment(instruction) >= bits / 8 ? _graph.loaded(indexOf(root), offset, bits)
                                                         : _graph.unknown(bits);
    std::vector<Value> writers;
    const bool isField = spaceOf(root) == PrivateSpace && _graph[offset].op == Op::Constant &&
                         findWriters(root, writers) && writers.empty();
    return isField ? argument(root, _graph[offset].value, bits) : _graph.unknown(bits);
}

NodeId Expressions::lookUp(Value variable, NodeId offset, unsigned bits) {
    constexpr std::uint64_t mostBytes = 64 << 10;
    Value contents = LLVMIsGlobalConstant(variable) != 0 ? LLVMGetInitializer(variable) : nullptr;
    if (contents == nullptr || sizeOf(LLVMTypeOf(contents)) > mostBytes)
        return _graph.unknown(bits);
    const auto [table, isNew] = _tables.try_emplace(variable, sizeOf(LLVMTypeOf(contents)), '\0');
    if (isNew && !flatten(contents, _layout, table->second))
        table->second.clear();
    return table->second.empty() ? _graph.unknown(bits) : _graph.lookUp(table->second, offset, bits);
}

/// Any value that a writer may have put at that offset of a private array. Which of them came last is not known.
NodeId Expressions::stored(Value array, Value instruction, NodeId offset, unsigned bits) {
    constexpr std::size_t mostWriters = 32;
    std::vector<Value> writers;
    if (!findWriters(array, writers) || writers.size() > mostWriters)
        return _graph.unknown(bits);
    std::optional<NodeId> merged;
    for (Value writer : writers) {
        const auto block = _flow.numberOf(LLVMGetInstructionParent(writer));
        if (!block)
            continue;
        const bool inLoop = _flow.blocks()[*block].loop != access::noLoop;
        if (*block == blockOf(instruction) ? !precedesInBlock(writer, instruction) : *block > blockOf(instruction)) {
            if (inLoop)
                return _graph.unknown(bits);
            continue;
        }
        const auto written = writtenBy(writer, offset, bits);
        if (!written)
            return _graph.unknown(bits);
        const NodeId unsure = _graph.unknown(1);
        merged = _graph.choice(_graph.both(unsure, written->first), written->second,
                               merged ? access::always : access::never, merged.value_or(written->second));
    }
    return merged ? *merged : _graph.unknown(bits);
}

/// The condition under which a writer has put a value at that offset, and the value. None if it is not understood.
std::optional<std::pair<NodeId, NodeId>> Expressions::writtenBy(Value writer, NodeId offset, unsigned bits) {
    Value source = LLVMGetOperand(writer, opcodeOf(writer) == LLVMStore ? 0 : 1);
    if (opcodeOf(writer) == LLVMStore) {
        Type type = LLVMTypeOf(source);
        if (bitsOf(type) != bits || lanesOf(type) != 1 || LLVMGetAlignment(writer) < bits / 8)
            return std::nullopt;
        std::array nodes{conditionOf(blockOf(writer)), nodeOf(LLVMGetOperand(writer, 1)), nodeOf(source)};
        if (_flow.blocks()[blockOf(writer)].loop != access::noLoop)
            _graph.moveToAnyRound(nodes);
        return std::pair(_graph.both(nodes[0], _graph.apply(Op::Equal, nodes[1], offset)), nodes[2]);
    }
    if (!isPointer(source)) // memset
        return LLVMIsAConstantInt(source) != nullptr && LLVMIsNull(source) != 0
                   ? std::optional(std::pair(access::always, _graph.constant(bits, 0)))
                   : std::nullopt;
    if (LLVMIsAGlobalVariable(source) == nullptr || LLVMIsAAllocaInst(LLVMGetOperand(writer, 0)) == nullptr)
        return std::nullopt;
    return std::pair(access::always, lookUp(source, offset, bits));
}

} // namespace jcl::compiler
