#pragma once

#include <string>

namespace jcl::executor {

/// Throws OptionsError unless each option is one of OpenCL's own, or only selects warnings or optimizations. Some
/// drivers pass options to a compiler that can be told to write any file, or to load code.
void requireHarmless(const std::string& options);

} // namespace jcl::executor
