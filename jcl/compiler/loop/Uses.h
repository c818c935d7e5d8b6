#pragma once

#include <jcl/compiler/loop/Inner.h>

namespace jcl::compiler {

/// How the body of a target region uses the variables from outside it. What an inner directive has made its own does
/// not count.
class Uses {
public:
    Uses(const Syntax& body, std::vector<InnerDirective> directives);

    /// The expressions that name such variables, in the order of the text.
    [[nodiscard]] const std::vector<Syntax>& all() const { return _uses; }
    [[nodiscard]] const std::vector<InnerDirective>& directives() const { return _directives; }

    /// Whether it names an inner directive's copy of the variable.
    [[nodiscard]] bool isCopy(const Syntax& use) const;
    /// The members that are taken of it in a row: `a.b` and `a.b->c` for the `a` in `a.b->c[0]`.
    [[nodiscard]] std::vector<Syntax> membersOf(const Syntax& use) const;
    /// The first expression that changes the variable, or takes its address.
    [[nodiscard]] std::optional<Syntax> changeOf(const Syntax& variable) const;
    /// The same for a member, as it is spelled.
    [[nodiscard]] std::optional<Syntax> changeOfMember(const Syntax& member) const;
    /// The first change of the variable, unless that gives it a value that owes nothing to its last. `use` is its
    /// first.
    [[nodiscard]] std::optional<Syntax> carrying(const Syntax& use) const;
    /// Whether the body gives it a value before it reads it, as far as the text plainly shows. `use` is its first.
    [[nodiscard]] bool isTemporary(const Syntax& use) const;
    /// Whether it bounds a loop or goes to a function of the file, and does not change.
    [[nodiscard]] bool steers(const Syntax& variable) const;

private:
    [[nodiscard]] bool isPrivate(const Syntax& use) const;

    const Syntax _body;
    const std::vector<Syntax> _nodes;
    const std::vector<InnerDirective> _directives;
    std::vector<Syntax> _uses;
};

/// As a map would name it.
std::string spellingOfMember(const Syntax& member);

} // namespace jcl::compiler
