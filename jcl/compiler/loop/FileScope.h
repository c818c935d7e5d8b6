#pragma once

#include <jcl/compiler/loop/Pragma.h>

namespace jcl::compiler {

/// What each directive needs to know about the file's other directives.
class FileScope {
public:
    FileScope(const TranslationUnit& unit, std::span<const PragmaLine> lines);

    /// Whether `declare target` names the variable, and it is neither a constant nor a pointer.
    [[nodiscard]] bool declares(const AstNode& variable) const { return _declared.contains(variable); }
    /// The `declare target` variables that this file defines, and that are on the device from the start.
    [[nodiscard]] const std::vector<AstNode>& deviceGlobals() const { return _deviceGlobals; }
    /// Whether a map names a member of that name, which may then lie apart from the rest of its struct.
    [[nodiscard]] bool mapsMember(const std::string& name) const { return _members.contains(name); }

    /// Whether a scalar is mapped in that region, rather than passed by value.
    [[nodiscard]] bool isMapped(const AstNode& variable, const Pragma& pragma) const;

private:
    void readDeclarations(const TranslationUnit& unit, std::span<const PragmaLine> lines);

    std::set<AstNode> _declared;
    std::vector<AstNode> _deviceGlobals;
    std::set<std::string> _members;
};

/// Whether it begins `declare target`, in any of its forms.
bool declaresTarget(const PragmaLine& line);

} // namespace jcl::compiler
