#pragma once

#include <jcl/compiler/loop/Pragma.h>

namespace jcl::compiler {

/// A directive as the program will carry it out, and C for the addresses and the bounds that it passes.
struct Outlined {
    offload::Directive directive;
    std::vector<std::string> places = {};
    std::vector<std::string> bounds = {};
    std::vector<std::string> elementsRead = {}; ///< By the bounds, in order. The devices may have newer values.
};

/// Makes a kernel, or a reduction, of the loop. It adds that to the directive, with the variables that it takes.
/// With `contracts` a device may fuse a product and a sum, and divide less exactly.
void outline(const Syntax& loop, const Pragma& pragma, bool contracts, Outlined& outlined);

} // namespace jcl::compiler
