#pragma once

#include <span>
#include <string>

namespace jcl::compiler {

/// Does what the C compiler would do with these words, but for the translation of its C files. Returns whether all went
/// well; if not, the compiler has said why. Throws jcl::Error.
bool compileAndLink(const std::string& compiler, std::span<const std::string> words);

} // namespace jcl::compiler
