#include <jcl/compiler/kernel/Accesses.h>

#include <jcl/compiler/kernel/Expressions.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

using AccessKind = access::Access::Kind;

/// The type of the second result that a built-in function stores through a pointer. Null if it stores none.
Type secondResultOf(Value call, std::string_view name) {
    Type first = LLVMTypeOf(call);
    if (name == "fract" || name == "modf" || name == "sincos")
        return first;
    if (name != "frexp" && name != "lgamma_r" && name != "remquo")
        return nullptr;
    Type integer = LLVMInt32TypeInContext(LLVMGetTypeContext(first));
    return lanesOf(first) == 1 ? integer : LLVMVectorType(integer, lanesOf(first));
}

bool isBuffer(Value parameter) {
    return isPointer(parameter) && !isOpenClObject(parameter) &&
           (spaceOf(parameter) == GlobalSpace || spaceOf(parameter) == ConstantSpace);
}

/// Whether a short chain of uses leads to a store, a branch or a void call, so that the value is not dead code.
bool isLive(Value value, int depth = 0) {
    return depth < 12 && std::ranges::any_of(
                             listOf(value, LLVMGetFirstUse, LLVMGetNextUse),
                             [&](LLVMUseRef use) {
                                 Value user = LLVMGetUser(use);
                                 return isA(LLVMTypeOf(user), LLVMVoidTypeKind) ||
                                        isLive(user, depth + (LLVMGetNextUse(use) != nullptr ? 3 : 1));
                             });
}

class AccessFinder {
public:
    AccessFinder(Value function, bool elementwise, access::KernelSummary& summary)
        : _summary(summary), _flow(function), _graph(summary.nodes),
          _expressions(function, elementwise, _flow, _graph) {
        for (Value parameter : listOf(function, LLVMGetFirstParam, LLVMGetNextParam)) {
            if (elementwise && parameter == LLVMGetFirstParam(function))
                continue;
            summary.parameters.push_back({std::string(nameOf(parameter)), isBuffer(parameter)});
            if (isBuffer(parameter))
                _buffers.push_back(parameter);
            else if (!elementwise && isPointer(parameter) && spaceOf(parameter) == LocalSpace)
                _locals.push_back(parameter);
        }
    }

    void run() {
        if (!_flow.isReducible())
            return giveUp("it jumps into a loop");
        for (_block = 0; _block < _flow.blocks().size(); ++_block) {
            _expressions.conditionOf(_block); // computed in block order, which keeps its recursion shallow
            for (Value instruction : instructionsOf(_flow.blocks()[_block].handle)) {
                const unsigned line = LLVMGetDebugLocLine(instruction);
                _line = line != 0 ? line : _line;
                _maybeDead = (opcodeOf(instruction) == LLVMLoad || Builtin(instruction).name.starts_with("vload")) &&
                             !isLive(instruction);
                visit(instruction);
            }
        }
        for (const Flow::Loop& loop : _flow.loops()) {
            NodeId repeats = access::never;
            for (const std::size_t from : _flow.blocks()[loop.header].predecessors)
                repeats = from >= loop.header ? _graph.either(repeats, _expressions.edgeCondition(from, loop.header))
                                              : repeats;
            _summary.loops.push_back({loop.parent, repeats, loop.plain});
        }
        _expressions.finish();
    }

private:
    void giveUp(const std::string& reason) {
        if (_summary.whyUnknown.reason.empty())
            _summary.whyUnknown = {_line, reason};
    }

    /// Records an access of `size` bytes to each parameter that the pointer may point into. `extraOffset` is added to
    /// the pointer's offset. The access happens only where `guard` holds.
    void record(AccessKind kind, Value pointer, std::uint64_t size, const std::function<NodeId()>& extraOffset = {},
                NodeId guard = access::always) {
        if (spaceOf(pointer) == PrivateSpace || spaceOf(pointer) == ReductionObjectSpace || size == 0)
            return;
        const access::LoopId inner = _flow.blocks()[_block].loop;
        const access::LoopId loop = _flow.isHeader(_block) ? _flow.loops()[inner].parent : inner;
        const auto add = [&](Value buffer, NodeId offset, NodeId condition) {
            condition = _maybeDead ? _graph.both(condition, _graph.unknown(1)) : condition;
            _summary.accesses.push_back({kind, _expressions.indexOf(buffer), offset, size,
                                         _graph.both(_expressions.conditionOf(_block), condition), loop, _line});
        };
        for (Value root : rootsOf(pointer)) {
            if (LLVMIsAGlobalVariable(root) != nullptr) {
                if (spaceOf(root) == GlobalSpace && LLVMIsGlobalConstant(root) == 0)
                    giveUp("uses a global variable, of which each device has its own");
            } else if (std::ranges::count(_buffers, root) + std::ranges::count(_locals, root) != 0) {
                const NodeId own = _expressions.nodeOf(pointer);
                const NodeId offset = extraOffset ? _graph.apply(Op::Add, own, extraOffset()) : own;
                add(root, offset, _graph.both(guard, _expressions.comesFrom(pointer, root)));
            } else if (spaceOf(root) != PrivateSpace && spaceOf(root) != LocalSpace && spaceOf(pointer) != LocalSpace &&
                       !isOpenClObject(root)) { // a pointer of unknown origin may point into any buffer
                for (Value buffer : _buffers) {
                    if ((spaceOf(buffer) == ConstantSpace) == (spaceOf(root) == ConstantSpace))
                        add(buffer, _graph.unknown(64), access::always);
                }
            }
        }
    }

    void recordAnywhere(AccessKind kind, Value pointer) {
        record(kind, pointer, 1, [this] { return _graph.unknown(64); });
    }

    /// Records `count` elements, `stride` bytes apart, as one access at an unknown index below `count`. A write of the
    /// last element is also recorded by itself: it is certain, so it can prove an overrun.
    void recordElements(AccessKind kind, Value pointer, Value count, std::uint64_t size,
                        const std::function<NodeId()>& stride) {
        const NodeId length = _graph.resize(_expressions.nodeOf(count), 64, false);
        const auto end = [&] {
            return _graph.apply(Op::Multiply, stride(), _graph.apply(Op::Subtract, length, _graph.constant(64, 1)));
        };
        if (kind == AccessKind::Write) // a compiler may drop what is read and not used
            record(kind, pointer, size, end, _graph.apply(Op::Less, _graph.constant(64, 0), length));
        record(kind, pointer, size, [&] {
            const NodeId index = _graph.unknown(64);
            const NodeId inside = _graph.both(_graph.apply(Op::Less, _graph.constant(64, UINT64_MAX), index),
                                              _graph.apply(Op::Less, index, length));
            return _graph.apply(Op::Multiply, stride(), _graph.select(inside, index, _graph.constant(64, 0)));
        });
    }

    void visit(Value instruction) {
        const auto operand = [&](unsigned i) { return LLVMGetOperand(instruction, i); };
        int observed = LLVMGetNumOperands(instruction);
        switch (opcodeOf(instruction)) {
        case LLVMLoad:
            return record(AccessKind::Read, operand(0), _expressions.storedSizeOf(LLVMTypeOf(instruction)));
        case LLVMStore:
            record(AccessKind::Write, operand(1), _expressions.storedSizeOf(LLVMTypeOf(operand(0))));
            observed = 1;
            break;
        case LLVMAtomicRMW:
        case LLVMAtomicCmpXchg:
            return recordAnywhere(AccessKind::Atomic, operand(0));
        case LLVMCall:
            return visitCall(instruction);
        case LLVMICmp:
            if (isPointer(operand(0)) && _graph[_expressions.nodeOf(instruction)].op != Op::Unknown)
                return;
            break;
        case LLVMGetElementPtr:
        case LLVMBitCast:
        case LLVMAddrSpaceCast:
        case LLVMPHI:
        case LLVMSelect:
            return;
        default:
            break;
        }
        // Any other use sees the address itself, as a test for null does. That is only right if the device has the
        // whole buffer, so it counts as a read at an unknown offset.
        for (int i = 0; i < observed; ++i) {
            if (isPointer(operand(i)) && LLVMIsAConstant(operand(i)) == nullptr)
                recordAnywhere(AccessKind::Read, operand(i));
        }
    }

    /// vloadn, vload_halfn, vloada_halfn, and their stores.
    void visitVector(Value call, std::string_view name) {
        const bool stores = name.starts_with("vstore");
        Value index = LLVMGetOperand(call, stores ? 1 : 0);
        Value pointer = LLVMGetOperand(call, stores ? 2 : 1);
        Type data = LLVMTypeOf(stores ? LLVMGetOperand(call, 0) : call);
        const unsigned lanes = lanesOf(data);
        const std::uint64_t element =
            name.find("_half") != std::string_view::npos ? 2 : _expressions.storedSizeOf(data) / lanes;
        const bool padded = lanes == 3 && name.find("a_half") != std::string_view::npos;
        record(stores ? AccessKind::Write : AccessKind::Read, pointer, element * lanes, [&] {
            const NodeId count = _expressions.nodeOf(index);
            return _graph.apply(Op::Multiply, _graph.constant(64, element * (padded ? 4 : lanes)), count);
        });
    }

    /// Its operands are the destination, the source, and a count of elements of `element` bytes.
    void visitCopy(Value call, bool ofBytes, std::uint64_t element, bool strided) {
        Value count = LLVMGetOperand(call, 2);
        for (const unsigned i : {0, 1}) {
            Value pointer = LLVMGetOperand(call, i);
            const AccessKind kind = i == 0 ? AccessKind::Write : AccessKind::Read;
            if (!isPointer(pointer))
                continue;
            if (ofBytes && LLVMIsAConstantInt(count) != nullptr) {
                record(kind, pointer, LLVMConstIntGetZExtValue(count));
                continue;
            }
            recordElements(kind, pointer, count, element, [&] {
                const NodeId size = _graph.constant(64, element);
                return strided ? _graph.apply(Op::Multiply, size, _expressions.nodeOf(LLVMGetOperand(call, 3))) : size;
            });
        }
    }

    void visitCall(Value call) {
        const Builtin builtin(call);
        const std::string_view name = builtin.name;
        if (name.empty())
            return giveUp("has a call that cannot be followed: it is recursive, too large, or assembly");
        if (!builtin.isOverloaded && !name.starts_with("llvm.") && name != "jcl_keep_" &&
            name != "__translate_sampler_initializer")
            return giveUp("calls " + std::string(name));
        if (name.starts_with("vload") || name.starts_with("vstore"))
            return visitVector(call, name);
        if (name.starts_with("llvm.mem"))
            return visitCopy(call, true, 1, false);
        if (builtin.pointeeSize != 0 && (name == "async_work_group_copy" || name == "async_work_group_strided_copy"))
            return visitCopy(call, false, builtin.pointeeSize, name.ends_with("strided_copy"));
        for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && name != "prefetch"; ++i) {
            Value pointer = LLVMGetOperand(call, i);
            if (!isPointer(pointer))
                continue;
            if (name.starts_with("atom") && builtin.pointeeSize != 0) {
                record(AccessKind::Atomic, pointer, builtin.pointeeSize);
            } else if (Type result = secondResultOf(call, name)) {
                record(AccessKind::Write, pointer, _expressions.sizeOf(result));
            } else {
                recordAnywhere(AccessKind::Read, pointer);
                if (spaceOf(pointer) != ConstantSpace)
                    recordAnywhere(AccessKind::Write, pointer);
            }
        }
    }

    access::KernelSummary& _summary;
    const Flow _flow;
    Graph _graph;
    Expressions _expressions;
    std::vector<Value> _buffers;
    std::vector<Value> _locals; // the parameters for local memory, whose accesses can only show an overrun
    std::size_t _block = 0;
    std::uint32_t _line = 0;
    bool _maybeDead = false; // the instruction is a load that may be dead code, so it is not sure to happen
};

/// Drops the nodes that no access or loop needs, so that a launch depends on few of its arguments.
void prune(access::KernelSummary& kernel) {
    std::vector<access::Node> kept;
    std::map<NodeId, NodeId> numbers;
    const auto keep = [&](NodeId& id) {
        const auto [number, isNew] = numbers.try_emplace(id, kept.size());
        if (isNew)
            kept.push_back(kernel.nodes[id]);
        id = number->second;
    };
    for (NodeId id : {access::never, access::always})
        keep(id);
    for (access::Access& access : kernel.accesses) {
        keep(access.offset);
        keep(access.condition);
    }
    for (access::Loop& loop : kernel.loops)
        keep(loop.repeats);
    for (std::size_t i = 0; i < kept.size(); ++i) { // NOLINT(modernize-loop-convert): it grows
        std::array operands = kept[i].operands;
        std::ranges::for_each(operands, keep);
        kept[i].operands = operands;
    }
    kernel.nodes = std::move(kept);
}

} // namespace

access::KernelSummary summarizeKernel(Value function, bool elementwise) {
    access::KernelSummary summary;
    summary.name = nameOf(function);
    AccessFinder(function, elementwise, summary).run();
    if (!summary.whyUnknown.reason.empty()) {
        summary.accesses.clear();
        summary.loops.clear();
    }
    prune(summary);
    return summary;
}

} // namespace jcl::compiler
