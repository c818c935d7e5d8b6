#pragma once

#include <jcl/compiler/loop/Ast.h>
#include <jcl/offload/Directive.h>

namespace jcl::compiler {

/// The nested loops whose iterations run in parallel, and their body.
struct Nest {
    struct Level {
        AstNode variable;
        AstNode first;
        AstNode bound;
        std::optional<AstNode> step; ///< None stands for 1.
        bool descends;               ///< The step is subtracted.
        offload::Directive::Loop::Test test;
    };

    /// Takes up to `depth` loops, of OpenMP's canonical form. One whose bounds depend on those around it stays in the
    /// body.
    Nest(const AstNode& loop, std::size_t depth);

    std::vector<Level> levels;
    AstNode body;
};

} // namespace jcl::compiler
