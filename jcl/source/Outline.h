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

    /// The uses of each function that the program defines.
    [[nodiscard]] const std::map<std::string_view, std::vector<Use>>& uses() const { return _uses; }

    /// Those of them that are declared as kernels.
    [[nodiscard]] const Names& kernels() const { return _kernels; }

    /// The functions that mention a sought word, directly or through other functions that they mention.
    [[nodiscard]] Names reaching(const std::function<bool(std::string_view)>& sought) const;

    /// Like `reaching`, but follows only real calls: not a variable that has a function's name, nor a name in
    /// parentheses. With `called`, the sought word also counts only where it is called.
    [[nodiscard]] Names calling(const std::function<bool(std::string_view)>& sought, bool called) const;

private:
    using Users = std::map<std::string_view, Names>; // for each word, the functions that use it
    static Names spread(const Users& first, const Users& further, const std::function<bool(std::string_view)>& sought);

    std::map<std::string_view, std::vector<Use>> _uses;
    Names _kernels;
    Users _mentionedBy;
    Users _calledBy;
};

} // namespace jcl::source
