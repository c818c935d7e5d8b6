#pragma once

#include <jcl/compiler/loop/Inner.h>

namespace jcl::compiler {

/// How the body of a target region uses the variables from outside it. Variables that an inner directive makes private
/// do not count.
class Uses {
public:
    Uses(const AstNode& body, std::vector<InnerDirective> directives);

    /// The expressions that name such variables, in the order of the text.
    [[nodiscard]] const std::vector<AstNode>& all() const { return _uses; }
    [[nodiscard]] const std::vector<InnerDirective>& directives() const { return _directives; }

    /// Whether it names an inner directive's copy of the variable.
    [[nodiscard]] bool isCopy(const AstNode& use) const;
    /// The chain of member accesses on it: `a.b` and `a.b->c` for the `a` in `a.b->c[0]`.
    [[nodiscard]] std::vector<AstNode> membersOf(const AstNode& use) const;
    /// The first expression that changes the variable, or takes its address.
    [[nodiscard]] std::optional<AstNode> changeOf(const AstNode& variable) const;
    /// The same for a member, which is matched by its spelling.
    [[nodiscard]] std::optional<AstNode> changeOfMember(const AstNode& member) const;
    /// The variable's first change, unless that overwrites it before any read. `use` is its first use.
    [[nodiscard]] std::optional<AstNode> loopCarriedChange(const AstNode& use) const;
    /// Whether the body is sure to assign the variable before each read. `use` is its first use.
    [[nodiscard]] bool isTemporary(const AstNode& use) const;
    /// Whether it never changes, and is in a loop's condition or is passed to a function of this file.
    [[nodiscard]] bool isWorthSpecializing(const AstNode& variable) const;

private:
    [[nodiscard]] bool isPrivate(const AstNode& use) const;

    const AstNode _body;
    const std::vector<AstNode> _nodes;
    const std::vector<InnerDirective> _directives;
    std::vector<AstNode> _uses;
};

/// A member access as a `map` clause would spell it.
std::string spellingOfMember(const AstNode& member);

} // namespace jcl::compiler
