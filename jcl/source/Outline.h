#pragma once

#include <jcl/source/Tokens.h>

#include <map>
#include <set>

namespace jcl::source {

/// The functions and macros of a program that has not been preprocessed, and the names that each mentions.
/// A function that a macro declares is not seen.
class Outline {
public:
    using Names = std::set<std::string_view>;

    explicit Outline(const std::vector<Token>& tokens);

    /// The indices of a prototype's or definition's tokens.
    struct Declaration {
        std::size_t close; ///< The end of the parameters.
        std::size_t end;   ///< The semicolon, or the start of the body.
    };

    [[nodiscard]] bool defines(std::string_view function) const { return _functions.contains(function); }

    /// The declaration whose name is the token with that index, or null.
    [[nodiscard]] const Declaration* declaration(std::size_t name) const {
        const auto found = _declarations.find(name);
        return found == _declarations.end() ? nullptr : &found->second;
    }

    /// These names, and the functions and macros that come to one of them.
    [[nodiscard]] Names reaching(Names names) const;

private:
    void readMacros(const std::vector<Token>& tokens);
    void readFunctions(const std::vector<Token>& tokens);

    Names _functions;
    std::map<std::size_t, Declaration> _declarations;
    std::map<std::string_view, Names> _mentionedBy;
};

} // namespace jcl::source
