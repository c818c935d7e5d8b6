#pragma once

#include <jcl/source/Options.h>
#include <jcl/source/Outline.h>

namespace jcl::source {

/// The macros that a program or its options may define, in any branch, and the words of each.
class Definitions {
public:
    /// Both must outlive this object.
    Definitions(Tokens tokens, const std::vector<Option>& options);

    [[nodiscard]] bool has(std::string_view name) const { return _words.contains(name); }

    /// The words, and all that they may expand to.
    [[nodiscard]] Outline::Names behind(Outline::Names words) const;

    /// Whether a directive after that place in the text defines or undefines the name.
    [[nodiscard]] bool changesAfter(std::string_view name, const char* place) const;

private:
    std::map<std::string_view, Outline::Names> _words;
    std::map<std::string_view, const char*> _lastChange;
};

} // namespace jcl::source
