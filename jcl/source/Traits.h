#pragma once

#include <jcl/protocol/ProgramSource.h>

namespace jcl::source {

protocol::SourceTraits traitsOf(const std::string& text);

protocol::SourceTraits traitsOf(const protocol::ProgramSource& source);

/// The line of the first variable that kernels can change and that outlasts a launch: a variable at program scope, or a
/// static variable. 0 if the preprocessed text has none.
std::uint64_t lineOfLastingVariable(const std::string& text);

} // namespace jcl::source
