#pragma once

#include <jcl/protocol/ProgramSource.h>

#include <optional>
#include <string_view>

// What users store of a program. architecture.md gives the formats.

namespace jcl::protocol {

/// It names the program's history.
ProgramId idOf(const ProgramSource& source);

/// It holds the source, with the includes in place, and the options. So it suits any device.
std::string binaryOf(const ProgramSource& source);
/// Without its id and traits. None if the bytes are no such binary, or are damaged.
std::optional<ProgramSource> programIn(std::string_view binary);

} // namespace jcl::protocol
