#pragma once

#include <jcl/source/Tokens.h>

#include <functional>
#include <set>

namespace jcl::source {

/// For each opening bracket the index of the closing one; for any other token its own.
std::vector<std::size_t> partnersOf(Tokens tokens);

/// The functions of a preprocessed program, and the words that each mentions.
class Outline {
public:
    using Names = std::set<std::string_view>;

    /// A function's name where it is declared or called, as indices of tokens.
    struct Use {
        std::size_t name;
        std::size_t close; ///< The end of its parameters or arguments.
        bool declares = false;
        std::size_t body = 0;  ///< The opening brace, if it has one.
        std::size_t first = 0; ///< Where a declaration begins.
        std::size_t last = 0;  ///< Its closing brace, or its semicolon.
    };

    explicit Outline(Tokens tokens);

    /// Of each function that the program defines.
    [[nodiscard]] const std::map<std::string_view, std::vector<Use>>& uses() const { return _uses; }

    /// The functions that mention a word of that kind, or call one that does.
    [[nodiscard]] Names reaching(const std::function<bool(std::string_view)>& sought) const;

    /// The same, but a variable that has a function's name is no call of it, and nor is a name in parentheses. With
    /// `called`, the word itself counts only as a call.
    [[nodiscard]] Names calling(const std::function<bool(std::string_view)>& sought, bool called) const;

private:
    using Users = std::map<std::string_view, Names>; // of each word
    static Names spread(const Users& first, const Users& further, const std::function<bool(std::string_view)>& sought);

    std::map<std::string_view, std::vector<Use>> _uses;
    Users _mentionedBy;
    Users _calledBy;
};

} // namespace jcl::source
