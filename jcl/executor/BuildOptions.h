#pragma once

#include <string>

namespace jcl::executor {

/// Throws OptionsError unless all are of OpenCL's own kind, or only choose warnings or optimizations. Some drivers hand
/// their options to a compiler that can be told to write any file, or to load code.
void requireHarmless(const std::string& options);

} // namespace jcl::executor
