#pragma once

#include <string>
#include <vector>

namespace jcl::source {

/// A program's build options, divided between the preprocessor and the compiler.
///
/// They are split as the vendors' drivers split them: at blanks, except between double quotes, which are then dropped.
struct Options {
    /// Some drivers keep `\"` as a quote in the value, and the others treat it as a plain `"`.
    explicit Options(const std::string& text, bool keepsEscapedQuotes = false);

    std::string definitions;          ///< -D and -U, as directives.
    std::vector<std::string> folders; ///< The values of -I.
    /// All other options, except those that only ask for files or debugging information.
    std::vector<std::string> forCompiler;

    [[nodiscard]] bool has(std::string_view option) const;
    [[nodiscard]] bool isCxx() const;
    [[nodiscard]] std::string compilerText() const;
};

} // namespace jcl::source
