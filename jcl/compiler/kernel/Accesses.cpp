#include <jcl/compiler/kernel/Accesses.h>

#include <jcl/compiler/kernel/Expressions.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

using Deed = access::Access::Kind;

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

/// Whether the value soon reaches an instruction that a compiler must keep.
bool isNeeded(Value value, int depth = 0) {
    return depth < 12 && std::ranges::any_of(
                             listOf(value, LLVMGetFirstUse, LLVMGetNextUse),
                             [&](LLVMUseRef use) {
                                 Value user = LLVMGetUser(use);
                                 return isA(LLVMTypeOf(user), LLVMVoidTypeKind) ||
                                        isNeeded(user, depth + (LLVMGetNextUse(use) != nullptr ? 3 : 1));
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
            return whyUnknown("it jumps into a loop");
        for (_place = 0; _place < _flow.places().size(); ++_place) {
            _expressions.reaches(_place); // in order, which keeps the stack shallow
            for (Value instruction : instructionsOf(_flow.places()[_place].block)) {
                const unsigned line = LLVMGetDebugLocLine(instruction);
                _line = line != 0 ? line : _line;
                _droppable = (opcodeOf(instruction) == LLVMLoad || Builtin(instruction).name.starts_with("vload")) &&
                             !isNeeded(instruction);
                visit(instruction);
            }
        }
        for (const Flow::Loop& loop : _flow.loops()) {
            NodeId repeats = access::never;
            for (const std::size_t from : _flow.places()[loop.header].predecessors)
                repeats =
                    from >= loop.header ? _graph.either(repeats, _expressions.passes(from, loop.header)) : repeats;
            _summary.loops.push_back({loop.parent, repeats, loop.plain});
        }
        _expressions.finish();
    }

private:
    void whyUnknown(const std::string& reason) {
        if (_summary.whyUnknown.reason.empty())
            _summary.whyUnknown = {_line, reason};
    }

    /// `further` is added to the pointer's own offset. The access happens only where `guard` holds.
    void note(Deed kind, Value pointer, std::uint64_t size, const std::function<NodeId()>& further = {},
              NodeId guard = access::always) {
        if (spaceOf(pointer) == PrivateSpace || spaceOf(pointer) == ReductionObjectSpace || size == 0)
            return;
        const access::LoopId inner = _flow.places()[_place].loop;
        const access::LoopId loop = _flow.isHeader(_place) ? _flow.loops()[inner].parent : inner;
        const auto add = [&](Value buffer, NodeId offset, NodeId condition) {
            condition = _droppable ? _graph.both(condition, _graph.unknown(1)) : condition;
            _summary.accesses.push_back({kind, _expressions.indexOf(buffer), offset, size,
                                         _graph.both(_expressions.reaches(_place), condition), loop, _line});
        };
        for (Value root : rootsOf(pointer)) {
            if (LLVMIsAGlobalVariable(root) != nullptr) {
                if (spaceOf(root) == GlobalSpace && LLVMIsGlobalConstant(root) == 0)
                    whyUnknown("uses a global variable, of which each device has its own");
            } else if (std::ranges::count(_buffers, root) + std::ranges::count(_locals, root) != 0) {
                const NodeId own = _expressions.nodeOf(pointer);
                const NodeId offset = further ? _graph.apply(Op::Add, own, further()) : own;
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

    void noteAnywhere(Deed kind, Value pointer) {
        note(kind, pointer, 1, [this] { return _graph.unknown(64); });
    }

    /// A run of so many elements, each `stride` bytes after the last. Only its end is noted as certain.
    void noteRun(Deed kind, Value pointer, Value count, std::uint64_t size, const std::function<NodeId()>& stride) {
        const NodeId length = _graph.resize(_expressions.nodeOf(count), 64, false);
        const auto end = [&] {
            return _graph.apply(Op::Multiply, stride(), _graph.apply(Op::Subtract, length, _graph.constant(64, 1)));
        };
        if (kind == Deed::Write) // a compiler may drop what is read and not used
            note(kind, pointer, size, end, _graph.apply(Op::Less, _graph.constant(64, 0), length));
        note(kind, pointer, size, [&] {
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
            return note(Deed::Read, operand(0), _expressions.storedSizeOf(LLVMTypeOf(instruction)));
        case LLVMStore:
            note(Deed::Write, operand(1), _expressions.storedSizeOf(LLVMTypeOf(operand(0))));
            observed = 1;
            break;
        case LLVMAtomicRMW:
        case LLVMAtomicCmpXchg:
            return noteAnywhere(Deed::Atomic, operand(0));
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
        // A pointer's own value, such as whether it is null, is right only if the device has all of the buffer.
        for (int i = 0; i < observed; ++i) {
            if (isPointer(operand(i)) && LLVMIsAConstant(operand(i)) == nullptr)
                noteAnywhere(Deed::Read, operand(i));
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
        note(stores ? Deed::Write : Deed::Read, pointer, element * lanes, [&] {
            const NodeId count = _expressions.nodeOf(index);
            return _graph.apply(Op::Multiply, _graph.constant(64, element * (padded ? 4 : lanes)), count);
        });
    }

    /// Its operands are the destination, the source, and a count of elements of `element` bytes.
    void visitCopy(Value call, bool ofBytes, std::uint64_t element, bool strided) {
        Value count = LLVMGetOperand(call, 2);
        for (const unsigned i : {0, 1}) {
            Value pointer = LLVMGetOperand(call, i);
            const Deed kind = i == 0 ? Deed::Write : Deed::Read;
            if (!isPointer(pointer))
                continue;
            if (ofBytes && LLVMIsAConstantInt(count) != nullptr) {
                note(kind, pointer, LLVMConstIntGetZExtValue(count));
                continue;
            }
            noteRun(kind, pointer, count, element, [&] {
                const NodeId size = _graph.constant(64, element);
                return strided ? _graph.apply(Op::Multiply, size, _expressions.nodeOf(LLVMGetOperand(call, 3))) : size;
            });
        }
    }

    void visitCall(Value call) {
        const Builtin builtin(call);
        const std::string_view name = builtin.name;
        if (name.empty())
            return whyUnknown("has a call that cannot be followed: it is recursive, too large, or assembly");
        if (!builtin.isOverloaded && !name.starts_with("llvm.") && name != "jcl_keep_" &&
            name != "__translate_sampler_initializer")
            return whyUnknown("calls " + std::string(name));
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
                note(Deed::Atomic, pointer, builtin.pointeeSize);
            } else if (Type result = secondResultOf(call, name)) {
                note(Deed::Write, pointer, _expressions.sizeOf(result));
            } else {
                noteAnywhere(Deed::Read, pointer);
                if (spaceOf(pointer) != ConstantSpace)
                    noteAnywhere(Deed::Write, pointer);
            }
        }
    }

    access::KernelSummary& _summary;
    const Flow _flow;
    Graph _graph;
    Expressions _expressions;
    std::vector<Value> _buffers;
    std::vector<Value> _locals; // the parameters for local memory, whose accesses can only show an overrun
    std::size_t _place = 0;
    std::uint32_t _line = 0;
    bool _droppable = false; // the instruction loads what may not be used, so it is not sure to happen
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
