#pragma once

#include <set>
#include <string>

// Only a device's compiler knows its own macros, and so which branches of a program count. It is asked: a marked
// program, once built, has an extra kernel for each branch that was taken.

namespace jcl::source {

/// The program with its marks; the same text if it has no branch.
std::string markBranches(const std::string& text);

/// Whether a kernel of the marked program is a mark.
bool isMark(const std::string& kernel);

/// The program's taken branches, with its macros and those of `options` expanded. Throws BuildError.
std::string preprocess(const std::string& text, const std::string& options, const std::set<std::string>& marks);

} // namespace jcl::source
