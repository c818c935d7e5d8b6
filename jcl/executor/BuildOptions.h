#pragma once

#include <string>

namespace jcl::executor {

/// Throws OptionsError unless all are definitions, warnings, or of OpenCL's own kind. Some drivers hand their options
/// to a compiler that can be told to write any file, or to load code.
void requireHarmless(const std::string& options);

} // namespace jcl::executor
