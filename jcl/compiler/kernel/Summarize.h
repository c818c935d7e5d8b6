#pragma once

#include <jcl/access/Summary.h>
#include <jcl/protocol/Macros.h>
#include <jcl/source/LineMap.h>

namespace jcl::compiler {

/// Those that Clang defines for such a program. They stand for a device's where there is none to ask.
protocol::Macros clangMacros(const std::string& options);

/// Of a preprocessed OpenCL C program. Clang's errors go to standard error, in the terms of `lines`.
access::Summary summarize(const std::string& text, const std::string& options, const source::LineMap& lines = {});

} // namespace jcl::compiler
