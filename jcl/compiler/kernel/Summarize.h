#pragma once

#include <jcl/access/Summary.h>
#include <jcl/protocol/Macros.h>
#include <jcl/source/LineMap.h>

namespace jcl::compiler {

/// The macros that Clang predefines with these build options. They stand in for a device's where there is no device.
protocol::Macros clangMacros(const std::string& options);

/// Finds the accesses of a preprocessed OpenCL C program. Clang's errors go to standard error, with the original files
/// and lines from `lines`.
access::Summary summarize(const std::string& text, const std::string& options, const source::LineMap& lines = {});

} // namespace jcl::compiler
