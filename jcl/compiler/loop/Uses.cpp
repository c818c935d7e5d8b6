#include <jcl/compiler/loop/Uses.h>

#include <jcl/compiler/loop/Types.h>

#include <algorithm>
#include <ranges>

namespace jcl::compiler {
namespace {

bool mayChangeOperand(const AstNode& node) {
    return node.assignedOperand() || (node.is(CXCursor_UnaryOperator) && node.op() == "&");
}

} // namespace

std::string spellingOfMember(const AstNode& member) {
    if (!member.is(CXCursor_MemberRefExpr) || member.children().empty())
        return member.name();
    return spellingOfMember(member.child(0).stripped()) + (isAddress(member.child(0).type()) ? "->" : ".") +
           member.name();
}

Uses::Uses(const AstNode& body, std::vector<InnerDirective> directives)
    : _body(body), _nodes(body.subtree()), _directives(std::move(directives)) {
    std::ranges::copy_if(_nodes, std::back_inserter(_uses), [this](const AstNode& node) {
        return node.isVariable() && !_body.contains(node.declaration()) && !isPrivate(node);
    });
}

bool Uses::isPrivate(const AstNode& use) const {
    return std::ranges::any_of(_directives, [&](const InnerDirective& one) { return one.hides(use, one.privates); });
}

bool Uses::isCopy(const AstNode& use) const {
    return std::ranges::any_of(_directives, [&](const InnerDirective& one) { return one.hides(use, one.copies); });
}

std::vector<AstNode> Uses::membersOf(const AstNode& use) const {
    std::vector<AstNode> members;
    const auto position = std::ranges::find(_nodes, use);
    for (const AstNode& node : std::ranges::subrange(_nodes.begin(), position) | std::views::reverse) {
        if (!node.contains(use))
            break;
        if (node.is(CXCursor_MemberRefExpr))
            members.push_back(node);
        else if (!node.is(CXCursor_ParenExpr) && !node.is(CXCursor_UnexposedExpr))
            break;
    }
    return members;
}

std::optional<AstNode> Uses::changeOf(const AstNode& variable) const {
    for (const AstNode& node : _nodes) {
        if (!node.is(CXCursor_UnaryOperator) && !node.is(CXCursor_BinaryOperator) &&
            !node.is(CXCursor_CompoundAssignOperator))
            continue;
        const AstNode operand = node.child(0).stripped();
        if (operand.refersTo(variable) && mayChangeOperand(node) && !isPrivate(operand) && !isCopy(operand))
            return node;
    }
    return std::nullopt;
}

std::optional<AstNode> Uses::changeOfMember(const AstNode& member) const {
    const std::string spelling = spellingOfMember(member);
    const auto found = std::ranges::find_if(_nodes, [&](const AstNode& node) {
        return node.assignedOperand() && spellingOfMember(*node.assignedOperand()) == spelling;
    });
    return found == _nodes.end() ? std::nullopt : std::optional(*found);
}

std::optional<AstNode> Uses::loopCarriedChange(const AstNode& use) const {
    const AstNode variable = use.declaration();
    const std::optional<AstNode> change = changeOf(variable);
    if (!change || (change->op() == "&" && clang_isConstQualifiedType(variable.type()) != 0))
        return std::nullopt;
    const bool replaces =
        change->op() == "=" && change->child(0).contains(use) &&
        std::ranges::none_of(change->child(1).subtree(), [&](const AstNode& part) { return part.refersTo(variable); });
    return replaces ? std::nullopt : change;
}

bool Uses::isTemporary(const AstNode& use) const {
    const AstNode variable = use.declaration();
    const std::optional<AstNode> change = changeOf(variable);
    if (!change || change->op() != "=" || loopCarriedChange(use))
        return false;
    AstNode scope = _body; // within which the assignment surely comes first
    for (const AstNode& node : _nodes) {
        const std::vector<AstNode> parts = node.contains(*change) ? node.children() : std::vector<AstNode>();
        if (parts.empty())
            continue;
        const bool sequence = node.is(CXCursor_CompoundStmt) || node.op() == "," || node.op() == "=";
        if (node.is(CXCursor_SwitchStmt))
            return false;
        for (std::size_t i = node.is(CXCursor_ForStmt) && !node.forClauses()[0] ? 0 : 1; i < parts.size() && !sequence;
             ++i)
            scope = parts[i].contains(*change) ? parts[i] : scope;
    }
    return std::ranges::all_of(
        _uses, [&](const AstNode& other) { return !other.refersTo(variable) || scope.contains(other); });
}

bool Uses::isWorthSpecializing(const AstNode& variable) const {
    return !_body.changeOf(variable) && std::ranges::any_of(_nodes, [&](const AstNode& node) {
        const bool calls = node.is(CXCursor_CallExpr) && node.declaration().definition();
        const std::optional<AstNode> part = node.is(CXCursor_ForStmt) ? node.forClauses()[1]
                                            : calls                   ? std::optional(node)
                                                                      : std::nullopt;
        return part && std::ranges::any_of(part->subtree(), [&](const AstNode& one) { return one.refersTo(variable); });
    });
}

} // namespace jcl::compiler
