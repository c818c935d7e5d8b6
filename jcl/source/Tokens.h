#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace jcl::source {

/// A word, a literal or one character of punctuation, in OpenCL C that has not been preprocessed.
struct Token {
    std::string_view text;   ///< A part of the source.
    std::uint32_t directive; ///< Counts the directives from 1; 0 outside of one.

    [[nodiscard]] bool isWord() const;
    [[nodiscard]] const char* begin() const { return text.data(); }
    [[nodiscard]] const char* end() const { return text.data() + text.size(); }
};

/// Leaves out spaces and comments. Accepts any text.
std::vector<Token> tokenize(std::string_view source);

} // namespace jcl::source
