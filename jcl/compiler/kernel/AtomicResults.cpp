#include <jcl/compiler/kernel/AtomicResults.h>

#include <jcl/compiler/kernel/Expressions.h>

#include <algorithm>
#include <set>

namespace jcl::compiler {
namespace {

bool isAtomicOperation(Value instruction) {
    return opcodeOf(instruction) == LLVMAtomicRMW || opcodeOf(instruction) == LLVMAtomicCmpXchg ||
           (Builtin(instruction).name.starts_with("atom") && isPointer(LLVMGetOperand(instruction, 0)));
}

/// The pointer through which it writes, or null.
Value destinationOf(Value instruction) {
    const std::string_view name = Builtin(instruction).name;
    if (opcodeOf(instruction) == LLVMStore)
        return LLVMGetOperand(instruction, 1);
    if (name.starts_with("vstore"))
        return LLVMGetOperand(instruction, 2);
    const bool writes = (isAtomicOperation(instruction) && !name.starts_with("atomic_load")) ||
                        name.starts_with("llvm.mem") || name.starts_with("async_work_group");
    return writes ? LLVMGetOperand(instruction, 0) : nullptr;
}

/// Follows what the atomics on one buffer return, through values, branches, and private and local memory.
class ResultTracer {
public:
    ResultTracer(const Flow& flow, Value buffer, std::set<Value> results)
        : _flow(flow), _buffer(buffer), _dependent(std::move(results)) {}

    /// Null if there is none.
    Value firstUse() {
        for (std::size_t known = 0; known != _dependent.size();) {
            known = _dependent.size();
            std::vector<bool> decided; // for each place: a result decides whether it runs
            for (const Flow::Place& place : _flow.places()) {
                decided.push_back(isDecided(decided));
                for (Value instruction : instructionsOf(place.block)) {
                    if (isUse(instruction, decided.back()))
                        return instruction;
                }
            }
        }
        return nullptr;
    }

private:
    /// Of the place after the `earlier` ones.
    [[nodiscard]] bool isDecided(const std::vector<bool>& earlier) const {
        const std::size_t place = earlier.size();
        const bool maybe = std::ranges::any_of(_flow.places()[place].predecessors, [&](std::size_t from) {
            return from < place &&
                   (earlier[from] || _dependent.contains(LLVMGetBasicBlockTerminator(_flow.places()[from].block)));
        });
        return maybe && (!_flow.followsDominator(place) || earlier[_flow.places()[place].dominator]);
    }

    /// A variable in memory is dependent as a whole, and with it each pointer into it and each load.
    bool isUse(Value instruction, bool decided) {
        for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
            if (isDependent(LLVMGetOperand(instruction, i)))
                _dependent.insert(instruction);
        }
        Value pointer = decided || _dependent.contains(instruction) ? destinationOf(instruction) : nullptr;
        for (Value root : pointer != nullptr ? rootsOf(pointer) : std::vector<Value>()) {
            if (spaceOf(root) == PrivateSpace || spaceOf(root) == LocalSpace) {
                if (_dependent.contains(instruction))
                    _dependent.insert(root);
            } else if (root != _buffer || _dependent.contains(pointer)) {
                return true;
            }
        }
        return false;
    }

    [[nodiscard]] bool isDependent(Value operand) const {
        return _dependent.contains(operand) ||
               (LLVMIsAConstantExpr(operand) != nullptr && isDependent(LLVMGetOperand(operand, 0)));
    }

    const Flow& _flow;
    Value _buffer;
    std::set<Value> _dependent;
};

} // namespace

std::vector<access::ResultUse> resultUsesOf(Value kernel) {
    const Flow flow(kernel);
    std::map<Value, std::set<Value>> results;
    for (const Flow::Place& place : flow.places()) {
        for (Value instruction : instructionsOf(place.block)) {
            if (!isAtomicOperation(instruction) || LLVMGetFirstUse(instruction) == nullptr)
                continue;
            for (Value root : rootsOf(LLVMGetOperand(instruction, 0)))
                results[root].insert(instruction);
        }
    }
    std::vector<access::ResultUse> uses;
    for (std::uint32_t i = 0; i < LLVMCountParams(kernel) && flow.isReducible(); ++i) {
        const auto found = results.find(LLVMGetParam(kernel, i));
        if (found == results.end() || spaceOf(found->first) != GlobalSpace)
            continue;
        if (Value use = ResultTracer(flow, found->first, found->second).firstUse())
            uses.push_back({std::string(nameOf(kernel)), i, LLVMGetDebugLocLine(use)});
    }
    return uses;
}

} // namespace jcl::compiler
