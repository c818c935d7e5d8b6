#pragma once

#include <string>
#include <vector>

namespace jcl::compiler {

/// Replaces each `target` directive of a preprocessed C file by a call of JCL's library. Every line keeps its number.
/// `flags` are the host compiler's. Throws Untranslatable, and prints warnings on standard error.
std::string translate(const std::string& preprocessed, const std::vector<std::string>& flags);

} // namespace jcl::compiler
