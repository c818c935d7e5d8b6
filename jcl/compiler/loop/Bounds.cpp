#include <jcl/compiler/loop/Bounds.h>

#include <jcl/compiler/loop/Types.h>

#include <fmt/core.h>

namespace jcl::compiler {
namespace {

bool isBitField(const AstNode& node) {
    return node.is(CXCursor_MemberRefExpr) && clang_Cursor_isBitField(node.declaration().cursor()) != 0;
}

bool pointsToData(CXType type) {
    return isAddress(type) && elementOf(type).kind != CXType_FunctionProto &&
           elementOf(type).kind != CXType_FunctionNoProto;
}

} // namespace

std::string Bounds::of(const Nest::Level& level) {
    const auto as = [this](CXType type, const AstNode& value) { // the user's own name for an enum would do too
        return fmt::format("({})({})", type.kind == CXType_Enum ? "int" : toString(clang_getTypeSpelling(type)),
                           valueOf(value));
    };
    return fmt::format("{}, {}, {}(long long)({})", as(level.variable.type(), level.first),
                       as(level.bound.type(), level.bound), level.descends ? "-" : "",
                       level.step ? valueOf(*level.step) : "1");
}

std::string Bounds::valueOf(const AstNode& expression) {
    if (literalOf(expression))
        return expression.text();
    checkCalls(expression);
    return rewritten(expression, true);
}

/// Only a call's arguments are redirected to the device's data, so a callee that reads such data itself is rejected.
void Bounds::checkCalls(const AstNode& expression) const {
    for (const AstNode& node : expression.subtreeWithCallees()) {
        if (expression.contains(node))
            continue;
        const bool global = node.isVariable() &&
                            clang_Cursor_hasVarDeclGlobalStorage(node.declaration().cursor()) == 1 &&
                            clang_isConstQualifiedType(node.declaration().type()) == 0;
        if ((global && (scalarOf(node.type()) == Scalar::Opaque || _file.declares(node.declaration()))) ||
            (node.is(CXCursor_MemberRefExpr) && node.type().kind == CXType_Pointer))
            expression.reject(fmt::format(
                "the loop's bound calls a function that reads '{}', which may differ on the device; compute the bound "
                "before the loop",
                node.name()));
    }
}

bool Bounds::mayBeMapped(const AstNode& lvalue) const {
    const AstNode node = lvalue.stripped();
    if (node.isVariable()) {
        const AstNode variable = node.declaration();
        return clang_Cursor_getStorageClass(variable.cursor()) != CX_SC_Register &&
               (scalarOf(node.type()) != Scalar::Opaque ? _file.isMapped(variable, _pragma)
                                                        : !_pragma.fromHost.contains(node.name()));
    }
    if (!node.is(CXCursor_MemberRefExpr) && !node.is(CXCursor_ArraySubscriptExpr))
        return node.is(CXCursor_UnaryOperator) && node.op() == "*";
    const AstNode base = node.child(0).stripped();
    return base.type().kind == CXType_Pointer || (base.isVariable() && isPointer(base.declaration())) ||
           mayBeMapped(base);
}

std::string Bounds::viewOf(const std::string& pointer, const std::string& size) {
    _readDevice = true;
    return fmt::format("((__typeof__(&*({0})))jclOffloadView({0}, {1}, {2}))", pointer, size, _where);
}

std::string Bounds::rewritten(const AstNode& node, bool isRead) {
    if (node.is(CXCursor_UnaryExpr)) // sizeof
        return node.text();
    const bool wraps = !(node.stripped() == node);
    const bool locates = (node.is(CXCursor_MemberRefExpr) && !isBitField(node) && !isAddress(node.child(0).type())) ||
                         (node.is(CXCursor_UnaryOperator) && node.op() == "&") || node.assignedOperand();
    std::string text;
    std::size_t done = node.begin();
    bool isFirst = true;
    for (const AstNode& part : node.children()) {
        if (part.begin() < done)
            continue;
        const std::string own = rewritten(part, wraps ? isRead : !(locates && isFirst));
        const bool passes =
            (isBitField(node) || (node.is(CXCursor_CallExpr) && !isFirst)) && pointsToData(part.stripped().type());
        text += fmt::format("{} {} ", node.unit().between(done, part.begin()), passes ? viewOf(own, "0") : own);
        done = part.end();
        isFirst = false;
    }
    text += node.unit().between(done, node.end());
    const bool holdsData = scalarOf(node.type()) != Scalar::Opaque || node.type().kind == CXType_Record;
    if (!isRead || wraps || !holdsData || isBitField(node) || !mayBeMapped(node))
        return text;
    return fmt::format("(*{})", viewOf("&(" + text + ")", "sizeof(" + text + ")"));
}

} // namespace jcl::compiler
