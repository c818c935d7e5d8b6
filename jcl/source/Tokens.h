#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jcl::source {

/// A token of OpenCL C, as the preprocessor sees it.
struct Token {
    std::string_view text;   ///< A part of the source.
    std::uint32_t directive; ///< Counts the directives from 1; 0 outside of one.

    [[nodiscard]] bool isWord() const;
    [[nodiscard]] const char* begin() const { return text.data(); }
    [[nodiscard]] const char* end() const { return text.data() + text.size(); }
};

using Tokens = std::span<const Token>;

/// Leaves out spaces and comments. Accepts any text.
std::vector<Token> tokenize(std::string_view source);

/// Joins the lines that end in a backslash.
std::string withoutSplices(const std::string& source);

/// Divides the tokens into passages: single directives, and the runs of code between them.
std::vector<Tokens> passagesOf(Tokens tokens);

/// The word after a passage's `#`; empty if it is no directive.
std::string_view directiveOf(Tokens passage);

/// Replacements in a text, made in any order.
class Edits {
public:
    void replace(const Token& token, std::string with) { _edits[token.begin()] = {token.end(), std::move(with)}; }
    [[nodiscard]] std::string applyTo(const std::string& text) const;

private:
    std::map<const char*, std::pair<const char*, std::string>> _edits;
};

} // namespace jcl::source
