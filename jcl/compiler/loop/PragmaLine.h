#pragma once

#include <jcl/source/Tokens.h>

#include <string>

namespace jcl::compiler {

/// A line of a preprocessed text that begins with `#pragma omp`. The text must outlive it.
struct PragmaLine {
    /// A word with a list in brackets.
    struct Clause {
        std::string name;
        std::vector<source::Token> inside;
        std::string text; ///< All of it.
    };

    std::size_t begin;
    std::size_t end;
    std::string first; ///< The words after `omp`, with or without lists.
    std::string second;
    std::vector<std::string> words = {}; ///< Those without.
    std::vector<Clause> clauses = {};

    [[nodiscard]] bool has(std::string_view word) const;
};

/// Those in that part of the text.
std::vector<PragmaLine> pragmasIn(const std::string& text, std::size_t begin = 0, std::size_t end = std::string::npos);

std::string textOf(source::Tokens tokens);

/// The place of the first such token outside brackets, or else the size. A `?` takes the next `:`.
std::size_t findOutside(source::Tokens tokens, std::string_view wanted);

/// Takes what comes before the separator off the front, and that too.
source::Tokens cut(source::Tokens& tokens, std::string_view separator);

/// Takes what comes before a colon off the front, if there is one.
source::Tokens cutModifiers(source::Tokens& tokens);

} // namespace jcl::compiler
