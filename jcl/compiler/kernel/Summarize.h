#pragma once

#include <jcl/access/Summary.h>

namespace jcl::compiler {

/// Of an OpenCL C program whose includes are in place. Clang's errors go to standard error, and call the text `name`.
access::Summary summarize(const std::string& text, const std::string& options, const std::string& name = "program");

} // namespace jcl::compiler
