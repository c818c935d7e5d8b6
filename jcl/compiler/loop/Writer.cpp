#include <jcl/compiler/loop/Writer.h>

#include <fmt/format.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

constexpr const char* unrolled = "#if UNROLL\n#pragma unroll\n#endif\n";
// PoCL 5 vectorizes only the loops that ask for it.
constexpr const char* vectorized = "#if UNROLL\n#pragma unroll\n#elif defined(JCL_CPU)\n"
                                   "#pragma clang loop vectorize(enable) unroll(disable)\n#endif\n";

/// Whether it is an element whose last index is the counter, or that plus something else.
bool movesWith(const AstNode& element, const AstNode& counter) {
    if (!element.is(CXCursor_ArraySubscriptExpr))
        return false;
    const AstNode index = element.child(1).stripped();
    const auto isCounter = [&](const AstNode& part) { return part.is(CXCursor_DeclRefExpr) && part.refersTo(counter); };
    return std::ranges::count_if(element.subtree(), isCounter) == 1 &&
           (index.refersTo(counter) ||
            (index.op() == "+" && (index.child(0).refersTo(counter) || index.child(1).refersTo(counter))));
}

/// A binary operator's precedence; higher binds more tightly. 0 for assignments and all other nodes.
int precedenceOf(const AstNode& node) {
    static const std::map<std::string, int> levels{
        {",", 1}, {"||", 2}, {"&&", 3}, {"|", 4},  {"^", 5},  {"&", 6},  {"==", 7}, {"!=", 7}, {"<", 8}, {"<=", 8},
        {">", 8}, {">=", 8}, {"<<", 9}, {">>", 9}, {"+", 10}, {"-", 10}, {"*", 11}, {"/", 11}, {"%", 11}};
    const auto level = node.is(CXCursor_BinaryOperator) ? levels.find(node.op()) : levels.end();
    return level != levels.end() ? level->second : 0;
}

[[noreturn]] void rejectKind(const AstNode& node) {
    constexpr std::size_t shown = 40;
    const std::string text = node.text();
    node.reject(fmt::format("jclc cannot translate '{}{}'", text.substr(0, shown), text.size() > shown ? "..." : ""));
}

} // namespace

bool hasEffects(const AstNode& expression) {
    return std::ranges::any_of(expression.subtree(), [](const AstNode& node) {
        return node.assignedOperand() ||
               (node.is(CXCursor_CallExpr) && std::ranges::any_of(node.children(), [&](const AstNode& argument) {
                    return argument.begin() > node.begin() && isAddress(argument.type());
                }));
    });
}

Writer::Writer(Preamble& preamble, AstNode body, std::map<AstNode, Binding> bindings,
               std::vector<InnerDirective> directives)
    : _preamble(preamble), _body(body), _bindings(std::move(bindings)), _directives(std::move(directives)) {}

std::string Writer::statement(const AstNode& node) {
    const auto [file, line] = node.unit().locationOf(node.begin());
    const std::string lineMarker = fmt::format("#line {} {:?}\n", line, file);
    const auto next = std::ranges::find_if(
        _directives, [&](const InnerDirective& one) { return one.statement.begin() == node.begin(); });
    if (next != _directives.end()) {
        const InnerDirective directive = std::move(*next);
        _directives.erase(next);
        return lineMarker + innerDirective(directive);
    }
    if (const std::optional<std::string> folded = fold(node))
        return lineMarker + *folded;
    if (clang_isExpression(node.kind()) != 0)
        return lineMarker + expression(node) + ";\n";
    switch (node.kind()) {
    case CXCursor_CompoundStmt:
        return block(node);
    case CXCursor_DeclStmt: {
        std::string text;
        for (const AstNode& one : node.children())
            text += one.is(CXCursor_VarDecl) ? lineMarker + declaration(one) : "";
        return text;
    }
    case CXCursor_ForStmt:
        return forLoop(node);
    case CXCursor_ReturnStmt:
        return fmt::format("{}return {};\n", lineMarker, node.children().empty() ? "" : expression(node.child(0)));
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt:
    case CXCursor_NullStmt:
        return node.text() + ";\n";
    default:
        return lineMarker + branching(node);
    }
}

/// Clang omits a statement that uses a declaration which it could not parse, so gaps between statements are errors.
std::string Writer::block(const AstNode& node) {
    std::string text = "{\n";
    std::size_t done = node.begin() + 1;
    const auto passTo = [&](std::size_t offset) {
        if (node.unit().between(done, offset).find_first_not_of("; ") != std::string::npos)
            node.unit().reject(done, "Clang cannot read the next statement");
    };
    for (const AstNode& one : node.children()) {
        passTo(one.begin());
        text += statement(one);
        done = one.end();
    }
    passTo(node.end() - 1);
    return text + "}\n";
}

std::string Writer::declaration(const AstNode& variable) {
    if (clang_Cursor_hasVarDeclGlobalStorage(variable.cursor()) != 0) // a static one is handled where it is used
        return {};
    const std::string name = deviceName(variable.name());
    _bindings[variable.declaration()] = {name};
    const std::optional<AstNode> value = variable.initializer();
    const AddressSpace target =
        variable.type().kind == CXType_Pointer ? targetOf(variable.declaration()) : AddressSpace::Private;
    return fmt::format("{}{};\n", _preamble.types.declare(variable.type(), name, variable, target),
                       value ? " = " + expression(*value) : "");
}

/// Whether each iteration changes only its own array elements. Only such a loop is told to vectorize, since that hint
/// also lets the compiler reorder a floating-point sum.
bool Writer::changesOwnElements(const AstNode& body, const AstNode& step) const {
    const std::optional<AstNode> counter = step.stripped().assignedOperand();
    return counter && counter->is(CXCursor_DeclRefExpr) &&
           std::ranges::all_of(body.subtree(), [&](const AstNode& part) {
               const std::optional<AstNode> changed = part.assignedOperand();
               return !part.is(CXCursor_ForStmt) && !part.is(CXCursor_CallExpr) &&
                      (!changed || (movesWith(*changed, counter->declaration()) && objectOf(*changed) == nullptr));
           });
}

std::string Writer::forLoop(const AstNode& node) {
    const auto [start, test, step] = node.forClauses();
    std::string text = "{\n" + (start ? statement(*start) : "");
    text +=
        fmt::format("{}for (; {}; ", step && changesOwnElements(node.children().back(), *step) ? vectorized : unrolled,
                    test ? expression(*test) : "");
    text += (step ? expression(*step) : "") + ") {\n";
    return text + statement(node.children().back()) + "}\n}\n";
}

std::string Writer::branching(const AstNode& node) {
    const std::vector<AstNode> parts = node.children();
    const auto braced = [&](std::size_t i) { return "{\n" + statement(parts[i]) + "}\n"; };
    const auto head = [&](const char* word, std::size_t i) {
        return fmt::format("{} ({}) ", word, expression(parts[i]));
    };
    switch (node.kind()) {
    case CXCursor_IfStmt:
        // A chain of `else if` gets no braces, since compilers limit their depth.
        return head("if", 0).append(braced(1)).append(parts.size() == 2              ? ""
                                                      : parts[2].is(CXCursor_IfStmt) ? "else\n" + statement(parts[2])
                                                                                     : "else " + braced(2));
    case CXCursor_WhileStmt:
        return head("while", 0).append(braced(1));
    case CXCursor_DoStmt:
        return ("do " + braced(0)).append(head("while", 1)) + ";\n";
    case CXCursor_SwitchStmt:
        return head("switch", 0).append(braced(1));
    case CXCursor_CaseStmt:
        if (parts.size() != 2)
            rejectKind(node);
        return fmt::format("case {}:;\n{}", literalOf(parts[0]).value(), statement(parts[1]));
    case CXCursor_DefaultStmt:
        return "default:;\n" + statement(parts[0]);
    default:
        rejectKind(node);
    }
}

/// Implicit conversions are not written out, since OpenCL C has the same ones.
std::string Writer::expression(const AstNode& given) {
    const AstNode node = given.stripped();
    _preamble.types.note(given.type());
    _preamble.types.note(node.type());
    const std::vector<AstNode> parts = node.children();
    switch (node.kind()) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_UnaryExpr:
        if (const auto literal = literalOf(node.type().kind == CXType_LongDouble ? given : node))
            return *literal;
        rejectKind(node);
    case CXCursor_DeclRefExpr:
        return variable(node);
    case CXCursor_MemberRefExpr:
        if (const auto member = _preamble.members.find({node.begin(), node.end()}); member != _preamble.members.end())
            return member->second;
        if (parts.empty())
            rejectKind(node);
        if (node.type().kind == CXType_Pointer)
            node.reject(
                fmt::format("a device cannot follow the pointer '{}' in a struct; copy it to a variable, and map that",
                            node.name()));
        return expression(parts[0]) + (isAddress(parts[0].type()) ? "->" : ".") + deviceName(node.name());
    case CXCursor_ArraySubscriptExpr:
        return subscript(node);
    case CXCursor_CallExpr:
        return call(node);
    case CXCursor_CStyleCastExpr:
    case CXCursor_CompoundLiteralExpr:
        return cast(node);
    case CXCursor_InitListExpr: {
        std::string list;
        for (const AstNode& part : parts)
            list += (list.empty() ? "" : ", ") + expression(part);
        return "{" + (list.empty() ? "0" : list) + "}";
    }
    default:
        return operation(node);
    }
}

std::string Writer::operation(const AstNode& node) {
    const std::vector<AstNode> parts = node.children();
    const std::string sign = node.op();
    if ((sign.empty() && !node.is(CXCursor_ConditionalOperator)) || sign.starts_with("__"))
        rejectKind(node);
    if (node.type().kind != CXType_Void && !isAddress(node.type()))
        _preamble.types.declare(node.type(), {}, node);
    std::vector<std::string> texts;
    std::ranges::transform(parts, std::back_inserter(texts), [this](const AstNode& part) { return expression(part); });
    // A chain such as a + b + c gets no inner parentheses, since compilers limit their depth.
    if (const int level = precedenceOf(node); level != 0 && level == precedenceOf(parts[0].stripped()))
        texts[0] = texts[0].substr(1, texts[0].size() - 2);
    if (node.is(CXCursor_ConditionalOperator)) {
        if (parts[2].stripped().is(CXCursor_ConditionalOperator))
            texts[2] = texts[2].substr(1, texts[2].size() - 2);
        if (isAddress(node.type()))
            commonSpaceOf({parts[1], parts[2]});
        return fmt::format("({}{} ? {} : {})", isFloating(parts[0].type()) ? "0 != " : "", texts[0], texts[1],
                           texts[2]);
    }
    if (parts.size() == 1)
        return node.begin() < parts[0].begin() ? fmt::format("({}{})", sign, texts[0])
                                               : fmt::format("({}{})", texts[0], sign);
    if (sign != "," && sign != "&&" && sign != "||" && isAddress(parts[0].type()) && isAddress(parts[1].type()))
        commonSpaceOf(parts);
    return fmt::format("({} {} {})", texts[0], sign, texts[1]);
}

std::string Writer::subscript(const AstNode& node) {
    if (!isOfVaryingSize(node.type()))
        return expression(node.child(0)).append("[").append(expression(node.child(1))).append("]");
    std::vector<AstNode> indices;
    AstNode base = node;
    for (; base.is(CXCursor_ArraySubscriptExpr); base = base.child(0).stripped())
        indices.insert(indices.begin(), base.child(1));
    const auto binding = base.is(CXCursor_DeclRefExpr) ? _bindings.find(base.declaration()) : _bindings.end();
    if (binding == _bindings.end() || binding->second.rowSizes.size() != indices.size())
        rejectKind(node);
    std::string row = binding->second.text;
    for (std::size_t i = 0; i < indices.size(); ++i)
        row += fmt::format(" + {} * {}", binding->second.rowSizes[i], expression(indices[i]));
    return fmt::format("(({})({}))",
                       _preamble.types.declarePointer(elementOf(node.type()), {}, node, AddressSpace::Global), row);
}

std::string Writer::variable(const AstNode& node) {
    const AstNode declared = node.declaration();
    if (const auto binding = _bindings.find(declared); binding != _bindings.end()) {
        if (binding->second.combiner)
            node.reject(
                fmt::format("'{0}' is reduced, so the loop may only update its elements by the reduction's operator, "
                            "in a statement such as {0}[k] += x",
                            node.name()));
        if (!binding->second.rowSizes.empty())
            node.reject(
                fmt::format("the rows of '{}' have no fixed length, so the loop may only index it", node.name()));
        return binding->second.text;
    }
    if (declared.is(CXCursor_EnumConstantDecl))
        return literalOf(node).value();
    if (!declared.is(CXCursor_VarDecl))
        node.reject(fmt::format("a device cannot take the address of the function '{}'", node.name()));
    return table(declared, node);
}

std::string Writer::cast(const AstNode& node) {
    const AstNode operand = node.children().back();
    if (const auto literal = operand.type().kind == CXType_LongDouble ? literalOf(node) : std::nullopt)
        return *literal; // as GCC writes DBL_MAX
    const bool toPointer = node.type().kind == CXType_Pointer;
    if (toPointer && pointsInto(node) == AddressSpace::Any)
        return "0";
    if (!toPointer && isAddress(operand.type()) && node.is(CXCursor_CStyleCastExpr) && node.type().kind != CXType_Void)
        node.reject("an address is another on each device, so it cannot become a number");
    const std::string type =
        _preamble.types.declare(node.type(), {}, node, toPointer ? pointsInto(node) : AddressSpace::Private);
    return fmt::format("(({}){})", type, expression(operand));
}

} // namespace jcl::compiler
