#pragma once

#include <jcl/compiler/loop/Pragma.h>

namespace jcl::compiler {

/// A directive within a target region, or in a function that one calls. A team of one thread carries it out.
struct InnerDirective {
    PragmaLine line;
    AstNode statement;
    std::set<std::string> privates = {}; ///< The statement's uninitialized private variables.
    std::set<std::string> copies = {};   ///< Its firstprivate ones.
    std::vector<offload::Item> reductions = {};

    /// Whether the expression names a variable from outside the statement, with one of those names.
    [[nodiscard]] bool hides(const AstNode& use, const std::set<std::string>& names) const;
};

/// The directives from `begin` to the end of the body, except those with no effect on one thread, such as `barrier`.
/// `singleThreaded` says that one thread runs the whole region. Throws Untranslatable for an unsupported directive.
std::vector<InnerDirective> directivesIn(const AstNode& body, std::size_t begin, bool singleThreaded);

/// The variables of a directive's loops.
std::vector<AstNode> countersOf(const AstNode& loop, std::size_t depth);

} // namespace jcl::compiler
