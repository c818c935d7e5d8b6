#pragma once

#include <jcl/protocol/ProgramSource.h>

namespace jcl::source {

/// What the words of a program and of its options tell.
protocol::SourceTraits traitsOf(const std::string& text, const std::string& options);

/// Of its text and its units.
protocol::SourceTraits traitsOf(const protocol::ProgramSource& source);

} // namespace jcl::source
