// `omp atomic` on mapped memory becomes one of OpenCL's atomic functions, or a loop around its compare-and-exchange.

#include <jcl/compiler/loop/Writer.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::compiler {

struct Writer::Atomic {
    struct Step {
        std::string sign;               ///< "=" replaces the value.
        std::optional<AstNode> operand; ///< None stands for 1.
        bool leads = false;             ///< The operand stands on the left.
    };

    AstNode lvalue;
    std::vector<Step> steps;
    std::optional<AstNode> captured = {};
    bool capturesOld = false;
};

namespace {

/// OpenCL's function for that operator on integers, without its prefix. Empty if it has none.
std::string atomicFunctionFor(const std::string& sign) {
    static const std::map<std::string, std::string> names{
        {"+", "add"}, {"-", "sub"}, {"&", "and"}, {"|", "or"}, {"^", "xor"}};
    return names.contains(sign) ? names.at(sign) : "";
}

} // namespace

Writer::Atomic Writer::atomicUpdate(const AstNode& node) {
    const std::optional<AstNode> lvalue = node.assignedOperand();
    if (!lvalue)
        node.reject("jclc cannot make this statement atomic");
    const std::string sign = node.op();
    if (node.is(CXCursor_UnaryOperator))
        return {*lvalue, {{sign.substr(1), {}}}, {}, node.begin() == node.child(0).begin()};
    if (sign != "=")
        return {*lvalue, {{sign.substr(0, sign.size() - 1), node.child(1)}}};
    const AstNode value = node.child(1).stripped();
    if (value.is(CXCursor_BinaryOperator) && isSame(value.child(1), *lvalue))
        return {*lvalue, {{value.op(), value.child(0), true}}};
    Atomic update{*lvalue, {}};
    AstNode rest = value;
    for (; rest.is(CXCursor_BinaryOperator); rest = rest.child(0).stripped())
        update.steps.insert(update.steps.begin(), {rest.op(), rest.child(1)});
    if (!isSame(rest, *lvalue))
        update.steps = {{"=", node.child(1)}};
    return update;
}

Writer::Atomic Writer::atomicCapture(const AstNode& node) {
    if (!node.is(CXCursor_CompoundStmt)) {
        Atomic update = atomicUpdate(node.stripped().child(1).stripped());
        update.captured = node.stripped().child(0);
        return update;
    }
    const AstNode first = node.child(0).stripped();
    const AstNode second = node.child(1).stripped();
    const bool readsFirst = first.op() == "=" && isSame(first.child(1), second.child(0));
    Atomic update = atomicUpdate(readsFirst ? second : first);
    update.captured = (readsFirst ? first : second).child(0);
    update.capturesOld = readsFirst;
    return update;
}

std::string Writer::atomic(const InnerDirective& directive) {
    static const std::set<std::string> known{"atomic", "update", "capture", "read", "write", "relaxed"};
    const AstNode& node = directive.statement;
    if (_preamble.singleThreaded)
        return statement(node);
    for (const std::string& word : directive.line.words) {
        if (!known.contains(word))
            node.unit().reject(directive.line.begin, fmt::format("jclc lacks 'atomic' with '{}' within a loop", word));
    }
    if (directive.line.has("read") || directive.line.has("write")) // a scalar load or store is atomic on a device
        return statement(node);
    const Atomic update = directive.line.has("capture") ? atomicCapture(node) : atomicUpdate(node.stripped());
    return addressSpaceOf(update.lvalue) == AddressSpace::Global ? exchange(update) : statement(node);
}

std::string Writer::exchange(const Atomic& update) {
    const CXType type = update.lvalue.type();
    const long long size = clang_Type_getSizeOf(type);
    if (scalarOf(type) == Scalar::Opaque || size < 4)
        update.lvalue.reject("a device's atomic updates take numbers of 32 or 64 bits");
    _preamble.usesLongAtomics = _preamble.usesLongAtomics || size == 8;
    const auto declared = [&](CXType of, const std::string& name) {
        return _preamble.types.declare(of, name, update.lvalue);
    };
    const char* bits = size == 8 ? "ulong" : "uint";
    const char* prefix = size == 8 ? "atom" : "atomic";
    std::string text = fmt::format("volatile global {0}* place = (volatile global {0}*)&{1};\n{2}, after;\n", bits,
                                   expression(update.lvalue), declared(type, "before"));
    std::string value = "before";
    std::string operand;
    for (std::size_t i = 0; i < update.steps.size(); ++i) {
        const auto& [sign, given, leads] = update.steps[i];
        operand = given ? fmt::format("operand{}", i) : "1";
        if (given)
            text += fmt::format("const {} = {};\n", declared(given->type(), operand), expression(*given));
        value =
            sign == "=" ? operand : fmt::format("({} {} {})", leads ? operand : value, sign, leads ? value : operand);
    }
    const Atomic::Step& step = update.steps.front();
    // On 64 bits, all but add and sub would need another extension.
    const bool direct = update.steps.size() == 1 && !step.leads && !isFloating(type) &&
                        !(step.operand && isFloating(step.operand->type())) && !atomicFunctionFor(step.sign).empty() &&
                        (size == 4 || step.sign == "+" || step.sign == "-");
    if (direct)
        text += fmt::format("before = {}_{}(place, ({}){});\nafter = {};\n", prefix, atomicFunctionFor(step.sign), bits,
                            operand, value);
    else
        text += fmt::format("{0} seen = *place, expected;\ndo {{\nexpected = seen;\nbefore = as_{1}(expected);\n"
                            "after = {2};\nseen = {3}_cmpxchg(place, expected, as_{0}(after));\n"
                            "}} while (seen != expected);\n",
                            bits, declared(type, {}), value, prefix);
    if (update.captured)
        text += fmt::format("{} = {};\n", expression(*update.captured), update.capturesOld ? "before" : "after");
    return "{\n" + text + "}\n";
}

} // namespace jcl::compiler
