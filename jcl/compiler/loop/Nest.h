#pragma once

#include <jcl/compiler/loop/Ast.h>
#include <jcl/offload/Directive.h>

namespace jcl::compiler {

/// The loops whose iterations run in parallel, and what they run.
struct Nest {
    struct Level {
        Syntax variable;
        Syntax first;
        Syntax bound;
        std::optional<Syntax> step; ///< None stands for 1.
        bool descends;              ///< The step is subtracted.
        offload::Directive::Loop::Test test;
    };

    /// Takes up to `depth` loops, of OpenMP's canonical form. One whose bounds depend on those around it stays in the
    /// body.
    Nest(const Syntax& loop, std::size_t depth);

    std::vector<Level> levels;
    Syntax body;
};

} // namespace jcl::compiler
