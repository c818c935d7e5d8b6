#pragma once

#include <jcl/source/Tokens.h>

#include <string>

namespace jcl::compiler {

/// A line of a preprocessed text that begins with `#pragma omp`. The text must outlive it.
struct PragmaLine {
    /// A word with a list in parentheses.
    struct Clause {
        std::string name;
        std::vector<source::Token> inside;
        std::string text; ///< The whole clause.
    };

    std::size_t begin;
    std::size_t end;
    std::string first; ///< The first two words after `omp`, with or without lists.
    std::string second;
    std::vector<std::string> words = {}; ///< The words that have no list.
    std::vector<Clause> clauses = {};

    [[nodiscard]] bool has(std::string_view word) const;
};

/// The OpenMP pragmas in that part of the text.
std::vector<PragmaLine> pragmasIn(const std::string& text, std::size_t begin = 0, std::size_t end = std::string::npos);

std::string textOf(source::Tokens tokens);

/// The index of the first such token outside brackets, or else the size. The `:` of a `?:` is skipped.
std::size_t findOutside(source::Tokens tokens, std::string_view wanted);

/// Returns the tokens before the separator, and removes them and the separator from `tokens`.
source::Tokens cut(source::Tokens& tokens, std::string_view separator);

/// The same for a colon, except that nothing is removed if there is none.
source::Tokens cutModifiers(source::Tokens& tokens);

} // namespace jcl::compiler
