#pragma once

#include <jcl/protocol/KernelCall.h>

namespace jcl::detail {

/// The pattern in bytes, as yet without a table. Throws ArgumentError with the reason alone, if it does not suit the
/// range or the buffer.
protocol::AccessPattern checkPattern(protocol::BufferAccess access, std::uint64_t elementSize,
                                     const protocol::NdRange& range);

/// Whether the slices of its planes run past a multiple of the stride. The kernel's planes may then end there, and
/// leave the rest alone.
bool mayClaimTooMuch(const protocol::BufferAccess& access, const protocol::NdRange& range);

/// Whether one part of the range would read or write, through one access, what another writes through the other.
/// Both are to the same buffer, and may be the same.
bool partsCollide(const protocol::BufferAccess& first, const protocol::BufferAccess& second,
                  const protocol::NdRange& range);

} // namespace jcl::detail
