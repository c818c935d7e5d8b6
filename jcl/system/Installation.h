#pragma once

#include <string>

namespace jcl::system {

// The paths of JCL's other files. They are found relative to the program or library that holds this code, so that an
// installation can be moved. Both throw jcl::Error if the file is missing.

std::string installedProgram(const std::string& name);
std::string installedLibrary(const std::string& name);

} // namespace jcl::system
