#pragma once

#include <span>
#include <string>

namespace jcl::compiler {

/// Runs the C compiler with this command line, after translating the C files in it. Returns whether that succeeded;
/// if not, the compiler has said why. Throws jcl::Error.
bool compileAndLink(const std::string& compiler, std::span<const std::string> words);

} // namespace jcl::compiler
