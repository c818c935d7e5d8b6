#pragma once

#include <jcl/compiler/loop/Pragma.h>

namespace jcl::compiler {

/// A directive within a target region, or in a function that one calls. A team of one thread carries it out.
struct InnerDirective {
    PragmaLine line;
    Syntax statement;
    std::set<std::string> privates = {}; ///< The variables of which the statement has its own, with no first value.
    std::set<std::string> copies = {};   ///< Those that begin with the value from outside, and are then dropped.
    std::vector<offload::Item> reductions = {};

    /// Whether the expression names a variable from outside the statement, with one of those names.
    [[nodiscard]] bool hides(const Syntax& use, const std::set<std::string>& names) const;
};

/// Those from `begin` to the end of the body, without those that mean nothing to one thread. `alone` tells that no
/// other thread runs the region. Throws Untranslatable for one that jclc lacks.
std::vector<InnerDirective> directivesIn(const Syntax& body, std::size_t begin, bool alone);

/// The variables of a directive's loops.
std::vector<Syntax> countersOf(const Syntax& loop, std::size_t depth);

} // namespace jcl::compiler
