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

/// Taint analysis: follows the results of the atomics on one buffer through values, branches, and private and local
/// memory.
class ResultTracer {
public:
    ResultTracer(const Flow& flow, Value buffer, std::set<Value> results)
        : _flow(flow), _buffer(buffer), _dependent(std::move(results)) {}

    /// The first write that depends on such a result, or null.
    Value firstUse() {
        for (std::size_t known = 0; known != _dependent.size();) {
            known = _dependent.size();
            std::vector<bool> controlled; // for each block: whether it is control-dependent on a result
            for (const Flow::BlockInfo& block : _flow.blocks()) {
                controlled.push_back(isControlDependent(controlled));
                for (Value instruction : instructionsOf(block.handle)) {
                    if (isUse(instruction, controlled.back()))
                        return instruction;
                }
            }
        }
        return nullptr;
    }

private:
    /// `earlier` has the answers for all blocks before the one in question.
    [[nodiscard]] bool isControlDependent(const std::vector<bool>& earlier) const {
        const std::size_t block = earlier.size();
        const bool maybe = std::ranges::any_of(_flow.blocks()[block].predecessors, [&](std::size_t from) {
            return from < block &&
                   (earlier[from] || _dependent.contains(LLVMGetBasicBlockTerminator(_flow.blocks()[from].handle)));
        });
        return maybe && (!_flow.runsWithDominator(block) || earlier[_flow.blocks()[block].dominator]);
    }

    /// Propagates dependence through the instruction, and says whether it is an access::ResultUse. A store makes a
    /// whole variable dependent, and with it each pointer into it and each load from it.
    bool isUse(Value instruction, bool controlled) {
        for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
            if (isDependent(LLVMGetOperand(instruction, i)))
                _dependent.insert(instruction);
        }
        Value pointer = controlled || _dependent.contains(instruction) ? destinationOf(instruction) : nullptr;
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
    for (const Flow::BlockInfo& block : flow.blocks()) {
        for (Value instruction : instructionsOf(block.handle)) {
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
