#include <jcl/compiler/kernel/Combiners.h>

#include <algorithm>
#include <set>

namespace jcl::compiler {
namespace {

using Values = std::set<Value>;

bool isCall(Value value, std::string_view ending) {
    const std::string_view name = Builtin(value).name;
    return name.starts_with("atom") && name.ends_with(ending);
}

Value withoutCasts(Value value) {
    while (opcodeOf(value) == LLVMBitCast)
        value = LLVMGetOperand(value, 0);
    return value;
}

/// The values that reach it through casts and phis, which are added to `passed`.
Values originsOf(Value value, Values& passed) {
    Values origins;
    Values seen;
    for (std::vector worklist{value}; !worklist.empty();) {
        Value next = worklist.back();
        worklist.pop_back();
        if (opcodeOf(next) != LLVMBitCast && opcodeOf(next) != LLVMPHI) {
            origins.insert(next);
            continue;
        }
        passed.insert(next);
        for (int i = seen.insert(next).second ? LLVMGetNumOperands(next) : 0; i-- > 0;)
            worklist.push_back(LLVMGetOperand(next, i));
    }
    return origins;
}

/// The operands of a float sum that are added as they are. Empty for any other value.
std::vector<Value> addendsOf(Value sum) {
    if (opcodeOf(sum) == LLVMFAdd)
        return {LLVMGetOperand(sum, 0), LLVMGetOperand(sum, 1)};
    if (opcodeOf(sum) == LLVMFSub)
        return {LLVMGetOperand(sum, 0)};
    const std::string_view name = Builtin(sum).name;
    if (name.starts_with("llvm.fmuladd") || name == "fma" || name == "mad")
        return {LLVMGetOperand(sum, 2)};
    return {};
}

/// Whether two pointers are computed alike.
bool areAlike(Value one, Value other, int depth = 8) {
    if (one == other)
        return true;
    if (depth == 0 || LLVMIsAInstruction(one) == nullptr || opcodeOf(one) != opcodeOf(other) ||
        opcodeOf(one) == LLVMPHI || opcodeOf(one) == LLVMLoad || opcodeOf(one) == LLVMCall ||
        LLVMGetNumOperands(one) != LLVMGetNumOperands(other) ||
        (opcodeOf(one) == LLVMGetElementPtr && LLVMGetGEPSourceElementType(one) != LLVMGetGEPSourceElementType(other)))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(one); ++i) {
        if (!areAlike(LLVMGetOperand(one, i), LLVMGetOperand(other, i), depth - 1))
            return false;
    }
    return true;
}

/// A loop that retries an atomic until two values are equal.
class RetryLoop {
public:
    RetryLoop(const Flow& flow, Value atomic) : _flow(flow) {
        _loop = flow.blocks()[flow.numberOf(LLVMGetInstructionParent(atomic)).value()].loop;
        std::size_t exits = 0;
        for (std::size_t block = 0; _loop != access::noLoop && block < flow.blocks().size(); ++block) {
            if (!flow.isIn(block, _loop))
                continue;
            std::ranges::copy(instructionsOf(flow.blocks()[block].handle), std::back_inserter(_body));
            const auto leaves = [&](std::size_t next) { return !flow.isIn(next, _loop); };
            if (std::ranges::any_of(flow.blocks()[block].successors, leaves))
                _exit = ++exits == 1 && opcodeOf(_body.back()) == LLVMBr ? _body.back() : nullptr;
        }
    }

    /// The comparison whose equality alone ends the loop. Null if there is none.
    [[nodiscard]] Value test() const {
        Value test = _exit != nullptr ? LLVMGetCondition(_exit) : nullptr;
        if (test == nullptr)
            return nullptr;
        const bool leavesIfTrue = !_flow.isIn(_flow.numberOf(LLVMGetSuccessor(_exit, 0)).value(), _loop);
        if (opcodeOf(test) == LLVMICmp)
            return LLVMGetICmpPredicate(test) == (leavesIfTrue ? LLVMIntEQ : LLVMIntNE) ? test : nullptr;
        return opcodeOf(test) == LLVMFCmp && LLVMGetFCmpPredicate(test) == (leavesIfTrue ? LLVMRealOEQ : LLVMRealUNE)
                   ? test
                   : nullptr;
    }

    /// Whether nothing shows the values of `idiom` or the number of tries: only the idiom itself uses them, and the
    /// rest of the loop has no effect and no result.
    [[nodiscard]] bool hides(const Values& idiom) const {
        const auto staysWithin = [&](Value value, const auto& allowed) {
            return std::ranges::all_of(usersOf(value), [&](Value user) {
                return user == _exit || std::ranges::count(allowed, user) != 0 || (!hasEffect(user) && isUnused(user));
            });
        };
        return std::ranges::all_of(idiom, [&](Value value) { return staysWithin(value, idiom); }) &&
               std::ranges::all_of(_body, [&](Value value) {
                   return idiom.contains(value) || opcodeOf(value) == LLVMBr ||
                          (!hasEffect(value) && staysWithin(value, _body));
               });
    }

private:
    const Flow& _flow;
    access::LoopId _loop;
    std::vector<Value> _body;
    Value _exit = nullptr;
};

/// `do old = *p; while (atomic_cmpxchg(p, old, old + x) != old);` and the form that keeps the result as the next guess.
/// Returns its loads and its atomic, or nothing.
Values swapLoopAt(const Flow& flow, Value swap) {
    const RetryLoop loop(flow, swap);
    Value test = loop.test();
    Value guess = withoutCasts(LLVMGetOperand(swap, 1));
    Value sum = withoutCasts(LLVMGetOperand(swap, 2));
    const std::vector<Value> addends = addendsOf(sum);
    const auto isGuess = [&](Value operand) { return withoutCasts(operand) == guess; };
    if (test == nullptr || std::ranges::count_if(addends, isGuess) != 1 ||
        Values{withoutCasts(LLVMGetOperand(test, 0)), withoutCasts(LLVMGetOperand(test, 1))} != Values{guess, swap})
        return {};
    Values idiom{swap, sum, test};
    Values accesses{swap};
    for (Value value : {LLVMGetOperand(swap, 2), LLVMGetOperand(test, 0), LLVMGetOperand(test, 1),
                        *std::ranges::find_if(addends, isGuess)})
        originsOf(value, idiom);
    for (Value origin : originsOf(LLVMGetOperand(swap, 1), idiom)) {
        if (opcodeOf(origin) == LLVMLoad)
            accesses.insert(*idiom.insert(origin).first);
        else if (origin != swap && LLVMIsAConstant(origin) == nullptr)
            return {};
    }
    int operandsFromIdiom = 0;
    for (int i = 0; i < LLVMGetNumOperands(sum); ++i)
        operandsFromIdiom += idiom.contains(LLVMGetOperand(sum, i)) ? 1 : 0;
    return operandsFromIdiom == 1 && !idiom.contains(LLVMGetOperand(swap, 0)) && loop.hides(idiom) ? accesses
                                                                                                   : Values();
}

/// `while ((x = atomic_xchg(p, atomic_xchg(p, 0) + x)) != 0);` takes the sum out, and adds again what it displaces when
/// it puts the sum back. `put` is the outer exchange. Returns all the exchanges, or nothing.
Values exchangeLoopAt(const Flow& flow, Value put) {
    const RetryLoop loop(flow, put);
    Value test = loop.test();
    const auto isZero = [](Value value) { return LLVMIsAConstant(value) != nullptr && LLVMIsNull(value) != 0; };
    if (test == nullptr || withoutCasts(LLVMGetOperand(test, 0)) != put || !isZero(LLVMGetOperand(test, 1)))
        return {};
    Values idiom{put, test};
    Values accesses{put};
    originsOf(LLVMGetOperand(test, 0), idiom);
    bool addsDisplaced = false;
    for (Value sum : originsOf(LLVMGetOperand(put, 1), idiom)) {
        std::vector<Value> addends = addendsOf(sum);
        const auto taken = std::ranges::find_if(addends, [&](Value addend) {
            Value take = withoutCasts(addend);
            return isCall(take, "_xchg") && isZero(LLVMGetOperand(take, 1)) &&
                   areAlike(LLVMGetOperand(take, 0), LLVMGetOperand(put, 0));
        });
        if (opcodeOf(sum) != LLVMFAdd || taken == addends.end() || !accesses.insert(withoutCasts(*taken)).second)
            return {};
        idiom.insert({sum, withoutCasts(*taken)});
        originsOf(*taken, idiom);
        Values passed;
        if (originsOf(addends[taken == addends.begin() ? 1 : 0], passed).contains(put)) {
            addsDisplaced = true;
            // Phis before the loop only choose what is added, which is no secret.
            std::ranges::copy_if(passed, std::inserter(idiom, idiom.end()), [&](Value one) {
                Values ignored;
                return originsOf(one, ignored).contains(put);
            });
        }
    }
    return addsDisplaced && loop.hides(idiom) ? accesses : Values();
}

} // namespace

bool isUnused(Value value) {
    Values seen;
    for (std::vector<Value> worklist = usersOf(value); !worklist.empty();) {
        Value user = worklist.back();
        worklist.pop_back();
        if (hasEffect(user))
            return false;
        if (seen.insert(user).second)
            std::ranges::copy(usersOf(user), std::back_inserter(worklist));
    }
    return true;
}

protocol::Combiner operatorOf(const Builtin& atomic) {
    std::string_view name = atomic.name;
    name.remove_suffix(name.ends_with("_explicit") ? std::string_view("_explicit").size() : 0);
    const bool isSigned = atomic.pointee == 'i' || atomic.pointee == 'l';
    if (!name.starts_with("atom") || (!isSigned && atomic.pointee != 'j' && atomic.pointee != 'm'))
        return protocol::Combiner::None;
    const std::map<std::string_view, protocol::Combiner> operators{
        {"add", protocol::Combiner::Add},
        {"sub", protocol::Combiner::Add},
        {"inc", protocol::Combiner::Add},
        {"dec", protocol::Combiner::Add},
        {"and", protocol::Combiner::And},
        {"or", protocol::Combiner::Or},
        {"xor", protocol::Combiner::Xor},
        {"min", isSigned ? protocol::Combiner::Min : protocol::Combiner::UnsignedMin},
        {"max", isSigned ? protocol::Combiner::Max : protocol::Combiner::UnsignedMax}};
    const auto found = operators.find(name.substr(name.rfind('_') + 1));
    return found != operators.end() ? found->second : protocol::Combiner::None;
}

std::map<Value, protocol::Combiner> combinersIn(const Flow& flow) {
    std::map<Value, protocol::Combiner> combiners;
    for (const Flow::BlockInfo& block : flow.blocks()) {
        for (Value instruction : instructionsOf(block.handle)) {
            if (const protocol::Combiner own = operatorOf(Builtin(instruction));
                own != protocol::Combiner::None && isUnused(instruction))
                combiners[instruction] = own;
            Values floats;
            if (isCall(instruction, "_cmpxchg") && flow.isReducible())
                floats = swapLoopAt(flow, instruction);
            else if (isCall(instruction, "_xchg") && flow.isReducible())
                floats = exchangeLoopAt(flow, instruction);
            for (Value part : floats)
                combiners[part] = protocol::Combiner::AddFloat;
        }
    }
    return combiners;
}

} // namespace jcl::compiler
