#pragma once

#include <jcl/compiler/loop/FileScope.h>

namespace jcl::compiler {

/// A directive as the program will carry it out, and C for the addresses and the bounds that it passes.
struct Outlined {
    offload::Directive directive;
    std::vector<std::string> places = {};
    std::vector<std::string> bounds = {};
    bool boundsReadDevice = false;
    std::string warning = {}; ///< Why one thread runs what was written for many.

    /// Returns its index.
    std::size_t add(const offload::Item& item, const std::string& itsPlaces);
    /// A C string with its file and line.
    [[nodiscard]] std::string where() const;
};

/// Makes a kernel, or a reduction, of a target region's statement. It adds that to the directive, with the variables
/// that it takes. With `contracts` a device may fuse a product and a sum, and divide less exactly.
void outline(const Syntax& statement, const Pragma& pragma, const FileScope& file, bool contracts, Outlined& outlined);

} // namespace jcl::compiler
