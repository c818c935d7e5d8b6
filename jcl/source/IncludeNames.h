#pragma once

#include <jcl/source/Macros.h>

namespace jcl::source {

/// Finds the file that `#include MACRO` names, without knowing which branches a device's compiler takes.
class IncludeNames {
public:
    /// Takes the next whole lines of the program.
    void read(std::string_view lines) { _unread.append(lines); }

    /// The operand of an include with its macros expanded. Empty if branches define one of them differently.
    std::string expand(Tokens operand);

private:
    void catchUp();

    std::string _unread; // few programs ever ask
    std::deque<std::string> _texts;
    std::deque<std::vector<Token>> _tokens;
    Macros _macros{""};
    std::map<std::string_view, std::string> _bodies;
    int _branches = 0; // that are open
};

} // namespace jcl::source
