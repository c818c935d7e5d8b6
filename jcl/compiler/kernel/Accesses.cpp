#include <jcl/compiler/kernel/Accesses.h>
#include <jcl/compiler/kernel/Combiners.h>
#include <jcl/compiler/kernel/Tickets.h>

#include <jcl/compiler/kernel/Expressions.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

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

/// Whether a vector that is stored keeps some lanes that were loaded from the same place, as `v[i].x = 1` does. Such a
/// store must be merged by lanes, since another work-item may write the other lanes.
bool keepsLanes(Value stored, Value pointer, int depth = 0) {
    constexpr int deepest = 5; // one assignment takes fewer steps
    const LLVMOpcode opcode = opcodeOf(stored);
    if (opcode == LLVMLoad)
        return depth > 0 && LLVMGetOperand(stored, 0) == pointer;
    return depth < deepest && (opcode == LLVMInsertElement || opcode == LLVMShuffleVector) &&
           (keepsLanes(LLVMGetOperand(stored, 0), pointer, depth + 1) ||
            keepsLanes(LLVMGetOperand(stored, 1), pointer, depth + 1));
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

bool synchronizesGlobalMemory(Value call) {
    constexpr unsigned globalFlag = 2; // CLK_GLOBAL_MEM_FENCE
    Value flags = LLVMIsAConstantInt(LLVMGetOperand(call, 0));
    return flags == nullptr || (LLVMConstIntGetZExtValue(flags) & globalFlag) != 0;
}

/// The alignment that a memcpy or a memset claims for its destination.
unsigned destinationAlignmentOf(Value call) {
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(call, 1, LLVMGetEnumAttributeKindForName("align", 5));
    return attribute != nullptr ? LLVMGetEnumAttributeValue(attribute) : 1;
}

/// What a function does to memory. Its accesses may also be through `anyParameter`.
struct Effects {
    static constexpr std::uint32_t anyParameter = UINT32_MAX;
    access::KernelSummary summary;
    bool hasFence = false;
    bool isComplete = false;
};
using Callees = std::map<Value, Effects>;

/// A function that is not inlined, or whose loops have several entries, is searched *coarsely*: all its offsets and
/// conditions are unknown. That still tells which arguments it writes, and how.
class AccessFinder {
public:
    enum class Role : std::uint8_t { Kernel, ElementFunction, Callee };

    AccessFinder(Value function, Role role, Effects& effects, Callees& callees)
        : _role(role), _effects(effects), _summary(effects.summary), _callees(callees), _flow(function),
          _coarse(role == Role::Callee || !_flow.isReducible()), _graph(_summary),
          _expressions(function, role == Role::ElementFunction, _flow, _graph), _combiners(combinersIn(_flow)),
          _tickets(_coarse ? std::map<Value, Value>() : ticketsIn(_flow)) {
        for (Value parameter : listOf(function, LLVMGetFirstParam, LLVMGetNextParam)) {
            if (role == Role::ElementFunction && parameter == LLVMGetFirstParam(function))
                continue;
            _summary.parameters.push_back({std::string(nameOf(parameter)), isBuffer(parameter)});
            if (isBuffer(parameter) ||
                (role == Role::Callee && isPointer(parameter) && spaceOf(parameter) == GenericSpace))
                _buffers.push_back(parameter);
            else if (role == Role::Kernel && isPointer(parameter) && spaceOf(parameter) == LocalSpace)
                _locals.push_back(parameter);
        }
    }

    void run() {
        for (_block = 0; _block < _flow.blocks().size(); ++_block) {
            if (!_coarse)
                _expressions.conditionOf(_block); // computed in block order, which keeps its recursion shallow
            for (Value instruction : instructionsOf(_flow.blocks()[_block].handle)) {
                const unsigned line = LLVMGetDebugLocLine(instruction);
                _line = line != 0 ? line : _line;
                _maybeDead = (opcodeOf(instruction) == LLVMLoad || Builtin(instruction).name.starts_with("vload")) &&
                             !isLive(instruction);
                _manner = mannerOf(instruction);
                visit(instruction);
            }
        }
        for (const Flow::Loop& loop : _coarse ? std::span<const Flow::Loop>() : _flow.loops()) {
            NodeId repeats = access::never;
            for (const std::size_t from : _flow.blocks()[loop.header].predecessors)
                repeats = from >= loop.header ? _graph.either(repeats, _expressions.edgeCondition(from, loop.header))
                                              : repeats;
            _summary.loops.push_back({loop.parent, repeats, loop.plain});
        }
        _expressions.finish();
        markPolls();
        _effects.isComplete = true;
    }

private:
    /// The fields of an instruction's accesses that follow from the instruction alone.
    access::Access mannerOf(Value instruction) {
        access::Access manner{.line = _line};
        if (const auto found = _combiners.find(instruction); found != _combiners.end())
            manner.combiner = found->second;
        if (const auto found = _tickets.find(instruction); found != _tickets.end()) {
            manner.ticket = _expressions.nodeOf(found->second);
            manner.combiner = found->second == instruction ? protocol::Combiner::Add : protocol::Combiner::None;
        }
        return manner;
    }

    void setWidth(std::uint64_t number, std::uint64_t alignment) {
        _manner.alignment = std::min<std::uint64_t>(alignment, 16);
        _manner.width = std::has_single_bit(number) ? std::min<std::uint64_t>(number, _manner.alignment) : 0;
    }

    /// A compiler must repeat a read that is behind a fence, or in a loop with a barrier, so such a read can wait.
    void markPolls() {
        for (std::size_t i = 0; i < _summary.accesses.size(); ++i) {
            const auto isInside = [&](access::LoopId loop) { return _flow.isIn(_accessBlocks[i], loop); };
            access::Access& access = _summary.accesses[i];
            if (access.kind == AccessKind::Read)
                access.polls = access.polls || _effects.hasFence || std::ranges::any_of(_loopsWithBarriers, isInside);
        }
    }

    void noteBarrier() {
        _effects.hasFence = _effects.hasFence || _coarse;
        for (access::LoopId loop = _flow.blocks()[_block].loop; loop != access::noLoop;
             loop = _flow.loops()[loop].parent)
            _loopsWithBarriers.insert(loop);
    }

    void add(AccessKind kind, std::uint32_t parameter, NodeId offset, std::uint64_t size, NodeId condition) {
        const access::LoopId inner = _coarse ? access::noLoop : _flow.blocks()[_block].loop;
        condition = _maybeDead || _coarse ? _graph.both(condition, _graph.unknown(1)) : condition;
        access::Access& access = _summary.accesses.emplace_back(_manner);
        access.kind = _manner.combiner != protocol::Combiner::None ? AccessKind::Atomic : kind;
        access.parameter = parameter;
        access.offset = offset;
        access.size = size;
        access.condition = _coarse ? condition : _graph.both(_expressions.conditionOf(_block), condition);
        access.loop = !_coarse && _flow.isHeader(_block) ? _flow.loops()[inner].parent : inner;
        _accessBlocks.push_back(_block);
    }

    /// An unknown offset that has the alignment of the present access.
    NodeId anywhere() { return _graph.apply(Op::Multiply, _graph.constant(64, _manner.alignment), _graph.unknown(64)); }

    /// A pointer of unknown origin may point into any buffer.
    void addToAll(AccessKind kind, bool isConstant, std::uint64_t size) {
        if (_role == Role::Callee)
            return add(kind, Effects::anyParameter, anywhere(), size, access::always);
        for (Value buffer : _buffers) {
            if ((spaceOf(buffer) == ConstantSpace) == isConstant)
                add(kind, _expressions.indexOf(buffer), anywhere(), size, access::always);
        }
    }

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
        for (Value root : rootsOf(pointer)) {
            if (LLVMIsAGlobalVariable(root) != nullptr) {
                if (spaceOf(root) == GlobalSpace && LLVMIsGlobalConstant(root) == 0)
                    giveUp("uses a global variable, of which each device has its own");
            } else if (std::ranges::count(_buffers, root) + std::ranges::count(_locals, root) != 0) {
                if (_coarse) {
                    add(kind, _expressions.indexOf(root), anywhere(), size, access::always);
                    continue;
                }
                const NodeId own = _expressions.nodeOf(pointer);
                const NodeId offset = extraOffset ? _graph.apply(Op::Add, own, extraOffset()) : own;
                add(kind, _expressions.indexOf(root), offset, size,
                    _graph.both(guard, _expressions.comesFrom(pointer, root)));
            } else if (spaceOf(root) != PrivateSpace && spaceOf(root) != LocalSpace && spaceOf(pointer) != LocalSpace &&
                       !isOpenClObject(root)) {
                addToAll(kind, spaceOf(root) == ConstantSpace, size);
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
        if (_coarse)
            return record(kind, pointer, size);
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
            _manner.polls =
                LLVMGetVolatile(instruction) != 0 || LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
            return record(AccessKind::Read, operand(0), _expressions.storedSizeOf(LLVMTypeOf(instruction)));
        case LLVMStore: {
            const std::uint64_t size = _expressions.storedSizeOf(LLVMTypeOf(operand(0)));
            const std::uint64_t lane = size / lanesOf(LLVMTypeOf(operand(0)));
            const std::uint64_t alignment = LLVMGetAlignment(instruction);
            setWidth(lane, keepsLanes(operand(0), operand(1)) ? std::min(lane, alignment) : alignment);
            record(AccessKind::Write, operand(1), size);
            observed = 1;
            break;
        }
        case LLVMAtomicRMW:
        case LLVMAtomicCmpXchg:
            return recordAnywhere(AccessKind::Atomic, operand(0));
        case LLVMCall:
            return visitCall(instruction);
        case LLVMFence:
            _effects.hasFence = true;
            return;
        case LLVMICmp:
            if (isPointer(operand(0)) && !_coarse && _graph[_expressions.nodeOf(instruction)].op != Op::Unknown)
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
        setWidth(element, element);
        record(stores ? AccessKind::Write : AccessKind::Read, pointer, element * lanes, [&] {
            const NodeId count = _expressions.nodeOf(index);
            return _graph.apply(Op::Multiply, _graph.constant(64, element * (padded ? 4 : lanes)), count);
        });
    }

    /// Its operands are the destination, the source, and a count of elements of `element` bytes.
    void visitCopy(Value call, bool ofBytes, std::uint64_t element, bool strided) {
        Value count = LLVMGetOperand(call, 2);
        const std::uint64_t alignment = ofBytes ? destinationAlignmentOf(call) : element;
        const bool isSized = ofBytes && LLVMIsAConstantInt(count) != nullptr;
        setWidth(isSized ? std::gcd(alignment, LLVMConstIntGetZExtValue(count)) : element,
                 isSized ? alignment : element);
        _manner.polls = ofBytes && LLVMIsNull(LLVMGetOperand(call, 3)) == 0; // it is volatile
        for (const unsigned i : {0, 1}) {
            Value pointer = LLVMGetOperand(call, i);
            const AccessKind kind = i == 0 ? AccessKind::Write : AccessKind::Read;
            if (!isPointer(pointer))
                continue;
            if (isSized) {
                record(kind, pointer, LLVMConstIntGetZExtValue(count));
                continue;
            }
            recordElements(kind, pointer, count, element, [&] {
                const NodeId size = _graph.constant(64, element);
                return strided ? _graph.apply(Op::Multiply, size, _expressions.nodeOf(LLVMGetOperand(call, 3))) : size;
            });
        }
    }

    void visitCallee(Value call, Value function) {
        const auto [entry, isNew] = _callees.try_emplace(function);
        Effects& callee = entry->second;
        if (isNew)
            AccessFinder(function, Role::Callee, callee, _callees).run();
        if (!callee.isComplete)
            return giveUp("has a recursive call");
        if (_summary.whyUnknown.reason.empty())
            _summary.whyUnknown = callee.summary.whyUnknown;
        _effects.hasFence = _effects.hasFence || callee.hasFence;
        std::set<std::tuple<AccessKind, std::uint32_t, std::uint64_t, int, int, protocol::Combiner, bool>> seen;
        for (const access::Access& one : callee.summary.accesses) {
            if (!seen.emplace(one.kind, one.parameter, one.size, one.width, one.alignment, one.combiner, one.polls)
                     .second)
                continue;
            _manner = one;
            if (one.parameter != Effects::anyParameter) {
                record(one.kind, LLVMGetOperand(call, one.parameter), one.size, [this] { return anywhere(); });
                continue;
            }
            addToAll(one.kind, false, one.size);
            if (one.kind == AccessKind::Read)
                addToAll(one.kind, true, one.size);
        }
    }

    void visitAtomic(Value call, const Builtin& builtin, Value pointer) {
        const bool exchanges = builtin.name.ends_with("_xchg") || builtin.name.starts_with("atomic_exchange");
        const bool onlyStores = builtin.name.starts_with("atomic_store") || (exchanges && isUnused(call));
        setWidth(builtin.pointeeSize, builtin.pointeeSize);
        record(onlyStores ? AccessKind::Write : AccessKind::Atomic, pointer, builtin.pointeeSize);
    }

    void visitCall(Value call) {
        const Builtin builtin(call);
        const std::string_view name = builtin.name;
        if (Value function = LLVMIsAFunction(LLVMGetCalledValue(call)); name.empty())
            return function != nullptr ? visitCallee(call, function) : giveUp("uses assembly");
        if (name.ends_with("_fence") && LLVMGetNumArgOperands(call) > 0 && !isPointer(LLVMGetOperand(call, 0)))
            _effects.hasFence = _effects.hasFence || synchronizesGlobalMemory(call);
        if (name.ends_with("barrier") && synchronizesGlobalMemory(call))
            noteBarrier();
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
                visitAtomic(call, builtin, pointer);
            } else if (Type result = secondResultOf(call, name)) {
                setWidth(_expressions.storedSizeOf(result) / lanesOf(result), _expressions.sizeOf(result));
                record(AccessKind::Write, pointer, _expressions.sizeOf(result));
            } else {
                recordAnywhere(AccessKind::Read, pointer);
                if (spaceOf(pointer) != ConstantSpace)
                    recordAnywhere(AccessKind::Write, pointer);
            }
        }
    }

    const Role _role;
    Effects& _effects;
    access::KernelSummary& _summary;
    Callees& _callees;
    const Flow _flow;
    const bool _coarse;
    Graph _graph;
    Expressions _expressions;
    const std::map<Value, protocol::Combiner> _combiners;
    const std::map<Value, Value> _tickets;
    std::set<access::LoopId> _loopsWithBarriers;
    std::vector<std::size_t> _accessBlocks;
    access::Access _manner; // of the present instruction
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
        keep(access.ticket);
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
    Effects effects;
    Callees callees;
    access::KernelSummary& summary = effects.summary;
    summary.name = nameOf(function);
    AccessFinder(function, elementwise ? AccessFinder::Role::ElementFunction : AccessFinder::Role::Kernel, effects,
                 callees)
        .run();
    if (!summary.whyUnknown.reason.empty()) {
        summary.accesses.clear();
        summary.loops.clear();
    }
    prune(summary);
    return std::move(summary);
}

} // namespace jcl::compiler
