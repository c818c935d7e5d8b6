#pragma once

#include <string>

// These throw Untranslatable for offloading that the host's compiler would accept, and silently run on the host.

namespace jcl::compiler {

/// Refuses the device directives and routines that jclc does not support, in a preprocessed C file.
void refuseWhatIsLacking(const std::string& text);

/// Refuses every `target` directive, in a file that jclc does not translate, such as C++ or Fortran.
void refuseTargets(const std::string& text, const std::string& path);

} // namespace jcl::compiler
