#pragma once

#include <jcl/protocol/ProgramSource.h>

#include <memory>

namespace jcl::icd {

using Source = std::shared_ptr<const protocol::ProgramSource>;

/// Gives it its id and its traits.
Source finished(protocol::ProgramSource source);

// A program's binary holds its source, with the includes in place, and its options. So it suits any device. Users store
// it: architecture.md gives the format.

std::string binaryOf(const protocol::ProgramSource& source);
/// Null if the bytes are no such binary, or are damaged.
Source sourceIn(std::string_view binary);

} // namespace jcl::icd
