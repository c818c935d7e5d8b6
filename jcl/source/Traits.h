#pragma once

#include <jcl/protocol/ProgramSource.h>

namespace jcl::source {

/// What the words of a preprocessed text tell.
protocol::SourceTraits traitsOf(const std::string& text);

/// Of all its readings.
protocol::SourceTraits traitsOf(const protocol::ProgramSource& source);

/// The line of the first variable that kernels can change and that outlasts a launch: one at program scope, or a static
/// one. 0 if the preprocessed text has none.
std::uint64_t lineOfLastingVariable(const std::string& text);

} // namespace jcl::source
