#pragma once

#include <jcl/compiler/loop/FileScope.h>

namespace jcl::compiler {

/// A directive for the runtime library, with the C expressions for the addresses and loop bounds that go with it.
struct Outlined {
    offload::Directive directive;
    std::vector<std::string> addresses = {};
    std::vector<std::string> bounds = {};
    bool boundsReadDevice = false;
    std::string warning = {}; ///< Why one thread runs what was written for many.

    /// Returns the item's index.
    std::size_t add(const offload::Item& item, const std::string& itsAddresses);
    /// A C string with its file and line.
    [[nodiscard]] std::string where() const;
};

/// Makes a kernel, or a reduction, of a target region's statement. It adds that to the directive, with the captured
/// variables. With `contracts` a device may fuse a multiplication and an addition, and divide less exactly.
void outline(const AstNode& statement, const Pragma& pragma, const FileScope& file, bool contracts, Outlined& outlined);

} // namespace jcl::compiler
