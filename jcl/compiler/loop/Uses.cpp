#include <jcl/compiler/loop/Uses.h>

#include <jcl/compiler/loop/Types.h>

#include <algorithm>
#include <ranges>

namespace jcl::compiler {
namespace {

bool mayChangeOperand(const Syntax& node) {
    return node.changed() || (node.is(CXCursor_UnaryOperator) && node.op() == "&");
}

} // namespace

std::string spellingOfMember(const Syntax& member) {
    if (!member.is(CXCursor_MemberRefExpr) || member.children().empty())
        return member.name();
    return spellingOfMember(member.child(0).bare()) + (isAddress(member.child(0).type()) ? "->" : ".") + member.name();
}

Uses::Uses(const Syntax& body, std::vector<InnerDirective> directives)
    : _body(body), _nodes(body.all()), _directives(std::move(directives)) {
    std::ranges::copy_if(_nodes, std::back_inserter(_uses), [this](const Syntax& node) {
        return node.isVariable() && !_body.contains(node.declaration()) && !isPrivate(node);
    });
}

bool Uses::isPrivate(const Syntax& use) const {
    return std::ranges::any_of(_directives, [&](const InnerDirective& one) { return one.hides(use, one.privates); });
}

bool Uses::isCopy(const Syntax& use) const {
    return std::ranges::any_of(_directives, [&](const InnerDirective& one) { return one.hides(use, one.copies); });
}

std::vector<Syntax> Uses::membersOf(const Syntax& use) const {
    std::vector<Syntax> members;
    const auto place = std::ranges::find(_nodes, use);
    for (const Syntax& node : std::ranges::subrange(_nodes.begin(), place) | std::views::reverse) {
        if (!node.contains(use))
            break;
        if (node.is(CXCursor_MemberRefExpr))
            members.push_back(node);
        else if (!node.is(CXCursor_ParenExpr) && !node.is(CXCursor_UnexposedExpr))
            break;
    }
    return members;
}

std::optional<Syntax> Uses::changeOf(const Syntax& variable) const {
    for (const Syntax& node : _nodes) {
        if (!node.is(CXCursor_UnaryOperator) && !node.is(CXCursor_BinaryOperator) &&
            !node.is(CXCursor_CompoundAssignOperator))
            continue;
        const Syntax operand = node.child(0).bare();
        if (operand.names(variable) && mayChangeOperand(node) && !isPrivate(operand) && !isCopy(operand))
            return node;
    }
    return std::nullopt;
}

std::optional<Syntax> Uses::changeOfMember(const Syntax& member) const {
    const std::string spelling = spellingOfMember(member);
    const auto found = std::ranges::find_if(
        _nodes, [&](const Syntax& node) { return node.changed() && spellingOfMember(*node.changed()) == spelling; });
    return found == _nodes.end() ? std::nullopt : std::optional(*found);
}

std::optional<Syntax> Uses::carrying(const Syntax& use) const {
    const Syntax variable = use.declaration();
    const std::optional<Syntax> change = changeOf(variable);
    if (!change || (change->op() == "&" && clang_isConstQualifiedType(variable.type()) != 0))
        return std::nullopt;
    const bool replaces =
        change->op() == "=" && change->child(0).contains(use) &&
        std::ranges::none_of(change->child(1).all(), [&](const Syntax& part) { return part.names(variable); });
    return replaces ? std::nullopt : change;
}

bool Uses::isTemporary(const Syntax& use) const {
    const Syntax variable = use.declaration();
    const std::optional<Syntax> change = changeOf(variable);
    if (!change || change->op() != "=" || carrying(use))
        return false;
    Syntax scope = _body; // within which the assignment surely comes first
    for (const Syntax& node : _nodes) {
        const std::vector<Syntax> parts = node.contains(*change) ? node.children() : std::vector<Syntax>();
        if (parts.empty())
            continue;
        const bool sequence = node.is(CXCursor_CompoundStmt) || node.op() == "," || node.op() == "=";
        if (node.is(CXCursor_SwitchStmt))
            return false;
        for (std::size_t i = node.is(CXCursor_ForStmt) && !node.clauses()[0] ? 0 : 1; i < parts.size() && !sequence;
             ++i)
            scope = parts[i].contains(*change) ? parts[i] : scope;
    }
    return std::ranges::all_of(_uses,
                               [&](const Syntax& other) { return !other.names(variable) || scope.contains(other); });
}

bool Uses::steers(const Syntax& variable) const {
    return !_body.changeOf(variable) && std::ranges::any_of(_nodes, [&](const Syntax& node) {
        const bool calls = node.is(CXCursor_CallExpr) && node.declaration().definition();
        const std::optional<Syntax> part = node.is(CXCursor_ForStmt) ? node.clauses()[1]
                                           : calls                   ? std::optional(node)
                                                                     : std::nullopt;
        return part && std::ranges::any_of(part->all(), [&](const Syntax& one) { return one.names(variable); });
    });
}

} // namespace jcl::compiler
