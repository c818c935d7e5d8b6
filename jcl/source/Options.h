#pragma once

#include <string>
#include <vector>

namespace jcl::source {

/// A program's build options, sorted by who takes them.
///
/// They are split as the vendors' drivers split them: at blanks, except between double quotes, which are then dropped.
struct Options {
    /// Some drivers take `\"` for a quote that stays, and the others for a plain one.
    explicit Options(const std::string& text, bool keepsEscapedQuotes = false);

    std::string definitions;          ///< -D and -U, as directives.
    std::vector<std::string> folders; ///< Of -I.
    /// All others, but for those that only ask for files or debugging information.
    std::vector<std::string> forCompiler;

    [[nodiscard]] bool has(std::string_view option) const;
    [[nodiscard]] bool isCxx() const;
    /// `forCompiler` as one text.
    [[nodiscard]] std::string compilerText() const;
};

} // namespace jcl::source
