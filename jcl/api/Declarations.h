#pragma once

#include <jcl/protocol/KernelCall.h>

namespace jcl::detail {

/// Converts the pattern from elements to bytes, without a table yet. Throws ArgumentError with only the reason, if the
/// pattern does not suit the range or the buffer.
protocol::AccessPattern checkPattern(protocol::BufferAccess access, std::uint64_t elementSize,
                                     const protocol::NdRange& range);

/// Whether the slices in the pattern's planes run past a multiple of the plane stride. The kernel's planes may end
/// there, so it may not write all that is declared.
bool mayClaimTooMuch(const protocol::BufferAccess& access, const protocol::NdRange& range);

/// Whether one part of the range would read or write, through one access, what another part writes through the other.
/// Both accesses are to one buffer, and may be the same access.
bool partsCollide(const protocol::BufferAccess& first, const protocol::BufferAccess& second,
                  const protocol::NdRange& range);

} // namespace jcl::detail
