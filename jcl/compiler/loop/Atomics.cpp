// `omp atomic` on mapped memory becomes one of OpenCL's atomic functions, or a loop around its compare-and-exchange.

#include <jcl/compiler/loop/Writer.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::compiler {

struct Writer::Atomic {
    struct Step {
        std::string sign;              ///< "=" replaces the value.
        std::optional<Syntax> operand; ///< None stands for 1.
        bool leads = false;            ///< The operand stands on the left.
    };

    Syntax place;
    std::vector<Step> steps;
    std::optional<Syntax> captured = {};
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

Writer::Atomic Writer::atomicUpdate(const Syntax& node) {
    const std::optional<Syntax> place = node.changed();
    if (!place)
        node.reject("jclc cannot make this statement atomic");
    const std::string sign = node.op();
    if (node.is(CXCursor_UnaryOperator))
        return {*place, {{sign.substr(1), {}}}, {}, node.begin() == node.child(0).begin()};
    if (sign != "=")
        return {*place, {{sign.substr(0, sign.size() - 1), node.child(1)}}};
    const Syntax value = node.child(1).bare();
    if (value.is(CXCursor_BinaryOperator) && isSame(value.child(1), *place))
        return {*place, {{value.op(), value.child(0), true}}};
    Atomic update{*place, {}};
    Syntax rest = value;
    for (; rest.is(CXCursor_BinaryOperator); rest = rest.child(0).bare())
        update.steps.insert(update.steps.begin(), {rest.op(), rest.child(1)});
    if (!isSame(rest, *place))
        update.steps = {{"=", node.child(1)}};
    return update;
}

Writer::Atomic Writer::atomicCapture(const Syntax& node) {
    if (!node.is(CXCursor_CompoundStmt)) {
        Atomic update = atomicUpdate(node.bare().child(1).bare());
        update.captured = node.bare().child(0);
        return update;
    }
    const Syntax first = node.child(0).bare();
    const Syntax second = node.child(1).bare();
    const bool readsFirst = first.op() == "=" && isSame(first.child(1), second.child(0));
    Atomic update = atomicUpdate(readsFirst ? second : first);
    update.captured = (readsFirst ? first : second).child(0);
    update.capturesOld = readsFirst;
    return update;
}

std::string Writer::atomic(const InnerDirective& directive) {
    static const std::set<std::string> known{"atomic", "update", "capture", "read", "write", "relaxed"};
    const Syntax& node = directive.statement;
    if (_library.alone)
        return statement(node);
    for (const std::string& word : directive.line.words) {
        if (!known.contains(word))
            node.unit().reject(directive.line.begin, fmt::format("jclc lacks 'atomic' with '{}' within a loop", word));
    }
    if (directive.line.has("read") || directive.line.has("write")) // a device loads and stores a number at once
        return statement(node);
    const Atomic update = directive.line.has("capture") ? atomicCapture(node) : atomicUpdate(node.bare());
    return regionOf(update.place) == Region::Global ? exchange(update) : statement(node);
}

std::string Writer::exchange(const Atomic& update) {
    const CXType type = update.place.type();
    const long long size = clang_Type_getSizeOf(type);
    if (scalarOf(type) == Scalar::Opaque || size < 4)
        update.place.reject("a device's atomic updates take numbers of 32 or 64 bits");
    _library.usesLongAtomics = _library.usesLongAtomics || size == 8;
    const auto declared = [&](CXType of, const std::string& name) {
        return _library.types.declare(of, name, update.place);
    };
    const char* bits = size == 8 ? "ulong" : "uint";
    const char* prefix = size == 8 ? "atom" : "atomic";
    std::string text = fmt::format("volatile global {0}* place = (volatile global {0}*)&{1};\n{2}, after;\n", bits,
                                   expression(update.place), declared(type, "before"));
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
    // On 64 bits, all but sums would take another extension.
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
