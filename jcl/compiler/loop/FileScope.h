#pragma once

#include <jcl/compiler/loop/Pragma.h>

namespace jcl::compiler {

/// What all the directives of a file say, for each of them.
class FileScope {
public:
    FileScope(const Unit& unit, std::span<const PragmaLine> lines);

    /// Whether `declare target` names the variable, and it is neither a constant nor a pointer.
    [[nodiscard]] bool declares(const Syntax& variable) const { return _declared.contains(variable); }
    /// Those of them that this file defines, and that are on the device from the start.
    [[nodiscard]] const std::vector<Syntax>& residents() const { return _residents; }
    /// Whether a map names a member of that name, which may then lie apart from the rest of its struct.
    [[nodiscard]] bool mapsMember(const std::string& name) const { return _members.contains(name); }

    /// Whether a number is the device's own in that region, and not a copy of the host's.
    [[nodiscard]] bool isMapped(const Syntax& variable, const Pragma& pragma) const;

private:
    void readDeclarations(const Unit& unit, std::span<const PragmaLine> lines);

    std::set<Syntax> _declared;
    std::vector<Syntax> _residents;
    std::set<std::string> _members;
};

/// Whether it begins `declare target`, in any of its forms.
bool declaresTarget(const PragmaLine& line);

} // namespace jcl::compiler
