// A statement that updates an element of a reduced array becomes a `jcl_fold`.

#include <jcl/compiler/loop/Writer.h>

#include <fmt/core.h>

namespace jcl::compiler {

using offload::Combiner;

struct Writer::Update {
    struct Term {
        std::optional<AstNode> value; ///< None stands for 1.
        bool subtracts = false;
    };

    AstNode slot;
    Combiner combiner;
    std::vector<Term> terms;
};

namespace {

std::optional<Combiner> combinerOf(const std::string& sign) {
    static const std::map<std::string, Combiner> combiners{
        {"+", Combiner::Sum},    {"-", Combiner::Sum},     {"*", Combiner::Product}, {"&", Combiner::BitAnd},
        {"|", Combiner::BitOr},  {"^", Combiner::BitXor},  {"&&", Combiner::And},    {"||", Combiner::Or},
        {"fmin", Combiner::Min}, {"fminf", Combiner::Min}, {"fmax", Combiner::Max},  {"fmaxf", Combiner::Max}};
    return combiners.contains(sign) ? std::optional(combiners.at(sign)) : std::nullopt;
}

/// Whether converting from the value's type to the slot's preserves order.
bool keepsOrder(CXType value, CXType slot) {
    const auto isSigned = [](CXType type) { return static_cast<int>(scalarOf(type)) % 2 == 1; };
    return isFloating(slot) || value.kind == slot.kind ||
           (slot.kind != CXType_Bool && !isFloating(value) &&
            (scalarOf(value) == scalarOf(slot) ||
             (clang_Type_getSizeOf(value) < clang_Type_getSizeOf(slot) && (isSigned(slot) || !isSigned(value)))));
}

} // namespace

std::string identityOf(Combiner combiner, Scalar scalar) {
    constexpr std::array least{"",  "CHAR_MIN", "0", "SHRT_MIN", "0",         "INT_MIN",
                               "0", "LONG_MIN", "0", "",         "-INFINITY", "-INFINITY"};
    constexpr std::array most{"",         "CHAR_MAX", "UCHAR_MAX", "SHRT_MAX", "USHRT_MAX", "INT_MAX",
                              "UINT_MAX", "LONG_MAX", "ULONG_MAX", "",         "INFINITY",  "INFINITY"};
    if (combiner == Combiner::Min || combiner == Combiner::Max)
        return (combiner == Combiner::Min ? most : least).at(static_cast<std::size_t>(scalar));
    return combiner == Combiner::BitAnd ? "-1" : combiner == Combiner::Product || combiner == Combiner::And ? "1" : "0";
}

/// The binding of the reduced array of which this is a scalar element, or null.
const Binding* Writer::objectOf(const AstNode& element) const {
    AstNode base = element.stripped();
    if (scalarOf(base.type()) == Scalar::Opaque)
        return nullptr;
    while (base.is(CXCursor_ArraySubscriptExpr))
        base = base.child(0).stripped();
    const auto found = base.is(CXCursor_DeclRefExpr) ? _bindings.find(base.declaration()) : _bindings.end();
    return found != _bindings.end() && found->second.combiner ? &found->second : nullptr;
}

bool Writer::isSame(const AstNode& one, const AstNode& other) {
    const auto plain = [](const AstNode& node) {
        std::string text = node.stripped().text();
        std::erase(text, ' ');
        return text;
    };
    return plain(one) == plain(other) && !hasEffects(one);
}

/// Matches a minimum or a maximum: `value` replaces the slot where the comparison `condition` equals `ifTrue`.
std::optional<Writer::Update> Writer::minOrMax(const AstNode& slot, const AstNode& condition, const AstNode& value,
                                               bool ifTrue) {
    const std::string sign = condition.op();
    if (sign != "<" && sign != "<=" && sign != ">" && sign != ">=")
        return std::nullopt;
    for (const std::size_t side : {0, 1}) {
        if (isSame(condition.child(side), value) && isSame(condition.child(1 - side), slot))
            return Update{slot, ((sign[0] == '<') == (side == 0)) == ifTrue ? Combiner::Min : Combiner::Max, {{value}}};
    }
    return std::nullopt;
}

std::optional<Writer::Update> Writer::assignment(const AstNode& slot, const AstNode& value) {
    std::vector<AstNode> parts = value.children();
    if (value.is(CXCursor_ConditionalOperator)) {
        const bool ifTrue = isSame(parts[2], slot);
        return isSame(parts[ifTrue ? 2 : 1], slot) ? minOrMax(slot, parts[0].stripped(), parts[ifTrue ? 1 : 2], ifTrue)
                                                   : std::nullopt;
    }
    const bool calls = value.is(CXCursor_CallExpr) && !value.declaration().definition();
    const std::string sign = calls ? value.name() : value.op();
    const std::optional<Combiner> combiner = combinerOf(sign);
    parts.erase(parts.begin(), parts.begin() + (calls ? 1 : 0));
    if (!combiner || parts.size() != 2 || (*combiner >= Combiner::And && hasEffects(value)))
        return std::nullopt;
    for (std::size_t side = 0; side < (sign == "-" ? 1 : 2); ++side) {
        std::optional<Update> update;
        if (isSame(parts[side], slot))
            update = Update{slot, *combiner, {}};
        else if (*combiner < Combiner::And) // not for && and ||, which short-circuit
            update = assignment(slot, parts[side].stripped());
        if (update && update->combiner == combiner) {
            update->terms.push_back({parts[1 - side], sign == "-"});
            return update;
        }
    }
    return std::nullopt;
}

std::optional<Writer::Update> Writer::updateIn(const AstNode& node) {
    if (node.is(CXCursor_IfStmt) && node.children().size() == 2) {
        AstNode then = node.child(1);
        then = (then.is(CXCursor_CompoundStmt) && then.children().size() == 1 ? then.child(0) : then).stripped();
        return then.op() == "=" && objectOf(then.child(0)) != nullptr
                   ? minOrMax(then.child(0).stripped(), node.child(0).stripped(), then.child(1), true)
                   : std::nullopt;
    }
    const std::optional<AstNode> slot = node.assignedOperand();
    if (!slot || objectOf(*slot) == nullptr)
        return std::nullopt;
    const std::string sign = node.op();
    if (sign == "=")
        return assignment(*slot, node.child(1).stripped());
    const std::optional<Combiner> combiner = combinerOf(sign.substr(0, sign.size() - 1));
    if (!combiner)
        return std::nullopt;
    const auto value = node.is(CXCursor_UnaryOperator) ? std::nullopt : std::optional(node.child(1));
    return Update{*slot, *combiner, {{value, sign[0] == '-'}}};
}

std::optional<std::string> Writer::fold(const AstNode& node) {
    const std::optional<Update> update = updateIn(node.stripped());
    if (!update || update->combiner != objectOf(update->slot)->combiner)
        return std::nullopt;
    const Binding& object = *objectOf(update->slot);
    const CXType type = update->slot.type();
    std::string index = "-" + object.firstSlot;
    for (AstNode part = update->slot; part.is(CXCursor_ArraySubscriptExpr); part = part.child(0).stripped())
        index += fmt::format(" + {}L * {}", clang_Type_getSizeOf(part.type()) / clang_Type_getSizeOf(type),
                             expression(part.child(1)));
    std::string folds;
    for (const auto& [value, subtracts] : update->terms) {
        if (value && update->combiner <= Combiner::Product && !isFloating(type) && isFloating(value->stripped().type()))
            node.reject("an integer would be rounded after each update; convert the value first");
        if ((update->combiner == Combiner::Min || update->combiner == Combiner::Max) &&
            !keepsOrder(value->stripped().type(), type))
            node.reject("the value may not fit the array's elements; convert it first");
        if (!value || scalarOf(value->stripped().type()) != Scalar::Float)
            _preamble.wideObjects.insert(object.text);
        folds +=
            fmt::format("{{ const {} = {}{}; jcl_fold({}, slot, {}value); }} ",
                        _preamble.types.declare(type, "value", node), update->combiner >= Combiner::And ? "0 != " : "",
                        value ? expression(*value) : "1", object.text, subtracts ? "-" : "");
    }
    return fmt::format("{{ const long slot = {}; {}}}\n", index, folds);
}

} // namespace jcl::compiler
