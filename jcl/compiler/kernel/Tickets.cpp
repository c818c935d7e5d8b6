#include <jcl/compiler/kernel/Combiners.h>
#include <jcl/compiler/kernel/Tickets.h>

#include <algorithm>
#include <set>

namespace jcl::compiler {
namespace {

bool addsOne(Value instruction) {
    const Builtin builtin(instruction);
    if (operatorOf(builtin) != protocol::Combiner::Add)
        return false;
    if (builtin.name.find("_add") == std::string_view::npos)
        return builtin.name.ends_with("_inc");
    Value amount = LLVMIsAConstantInt(LLVMGetOperand(instruction, 1));
    return amount != nullptr && LLVMConstIntGetZExtValue(amount) == 1;
}

/// The index of the operand through which a plain write goes. None for any other instruction.
std::optional<int> addressOperandOf(Value instruction) {
    const std::string_view name = Builtin(instruction).name;
    if (opcodeOf(instruction) == LLVMStore)
        return 1;
    if (name.starts_with("vstore"))
        return 2;
    return name.starts_with("llvm.mem") ? std::optional(0) : std::nullopt;
}

/// Taint analysis of one atomic's result, through values and branches.
class TicketTracer {
public:
    TicketTracer(const Flow& flow, Value atomic) : _flow(flow) { taint(atomic); }

    /// The writes that the result places. None if anything else that has an effect depends on it.
    std::optional<std::set<Value>> writes() {
        while (!_worklist.empty()) {
            Value value = _worklist.back();
            _worklist.pop_back();
            for (Value user : usersOf(value)) {
                if (!_flow.numberOf(LLVMGetInstructionParent(user)))
                    continue;
                if (opcodeOf(user) == LLVMBr ? !followBranch(user) : opcodeOf(user) == LLVMLoad)
                    return std::nullopt;
                if (opcodeOf(user) != LLVMBr)
                    hasEffect(user) ? void(_effects.insert(user)) : taint(user);
            }
        }
        return std::ranges::all_of(_effects, [this](Value one) { return isPlaced(one); }) ? std::optional(_effects)
                                                                                          : std::nullopt;
    }

private:
    void taint(Value value) {
        if (_tainted.insert(value).second)
            _worklist.push_back(value);
    }

    /// Whether it is a write to global memory of which only the address depends on the result.
    [[nodiscard]] bool isPlaced(Value effect) const {
        const std::optional<int> address = addressOperandOf(effect);
        if (!address || spaceOf(LLVMGetOperand(effect, *address)) == PrivateSpace ||
            spaceOf(LLVMGetOperand(effect, *address)) == LocalSpace)
            return false;
        bool placed = false;
        for (int i = 0; i < LLVMGetNumOperands(effect); ++i) {
            const bool places = i == *address || (*address == 2 && i == 1); // vstore's offset
            if (_tainted.contains(LLVMGetOperand(effect, i)) && !places)
                return false;
            placed = placed || _tainted.contains(LLVMGetOperand(effect, i));
        }
        return placed;
    }

    /// Follows both sides of a branch until they meet. Returns false if they do not within the same iteration.
    bool followBranch(Value branch) {
        const std::size_t start = _flow.numberOf(LLVMGetInstructionParent(branch)).value();
        std::map<std::size_t, unsigned> open; // for each block, a bit for each side that reaches it
        for (const std::size_t next : _flow.blocks()[start].successors) {
            const unsigned side = 1U << open.size();
            open[next] = side;
        }
        while (open.begin()->first > start) {
            const auto [block, sides] = *open.begin();
            const bool meet = open.size() == 1;
            open.erase(block);
            for (Value instruction : instructionsOf(_flow.blocks()[block].handle)) {
                if (opcodeOf(instruction) == LLVMPHI && sides == 3)
                    taint(instruction);
                else if (!meet && hasEffect(instruction) && opcodeOf(instruction) != LLVMBr &&
                         opcodeOf(instruction) != LLVMSwitch)
                    _effects.insert(instruction);
            }
            if (meet)
                return true;
            for (const std::size_t next : _flow.blocks()[block].successors) {
                if (next > block || next <= start) // not the back edge of a loop within
                    open[next] |= sides;
            }
        }
        return false;
    }

    const Flow& _flow;
    std::set<Value> _tainted;
    std::vector<Value> _worklist;
    std::set<Value> _effects; // those that use a tainted value, or that such a value's branch decides
};

} // namespace

std::map<Value, Value> ticketsIn(const Flow& flow) {
    std::map<Value, Value> tickets;
    for (const Flow::BlockInfo& block : flow.blocks()) {
        for (Value atomic : instructionsOf(block.handle)) {
            if (!addsOne(atomic) || spaceOf(LLVMGetOperand(atomic, 0)) == LocalSpace || isUnused(atomic))
                continue;
            const auto writes = TicketTracer(flow, atomic).writes();
            if (!writes || std::ranges::any_of(*writes, [&](Value write) { return tickets.contains(write); }))
                continue;
            tickets[atomic] = atomic;
            for (Value write : *writes)
                tickets[write] = atomic;
        }
    }
    return tickets;
}

} // namespace jcl::compiler
