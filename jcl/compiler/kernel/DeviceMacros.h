#pragma once

#include <jcl/access/Summary.h>

#include <functional>

namespace jcl::compiler {

/// Finds code that devices may read differently: a condition on a macro with a reserved name, which the program does
/// not define itself. `preprocess` runs a text through Clang, with the options.
access::Doubt dependenceOnDevice(const std::string& text, const std::string& options,
                                 const std::function<std::string(const std::string&)>& preprocess);

} // namespace jcl::compiler
