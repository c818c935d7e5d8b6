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

    [[nodiscard]] const Names& functions() const { return _functions; }

    /// Whether the token with that index is the name in a function's prototype or definition.
    [[nodiscard]] bool declares(std::size_t token) const { return _declarations.contains(token); }

    /// These names, and the functions and macros that come to one of them.
    [[nodiscard]] Names reaching(Names names) const;

private:
    void readMacros(const std::vector<Token>& tokens);
    void readFunctions(const std::vector<Token>& tokens);

    Names _functions;
    std::set<std::size_t> _declarations;
    std::map<std::string_view, Names> _mentionedBy;
};

} // namespace jcl::source
