#pragma once

#include <jcl/plan/Names.h>

namespace jcl::plan {

// The bytes that some steps of a job touch through one argument. A `perGroup` pattern needs the range's group.

/// Wide enough for any product of a step and a stride, and signed, since a pattern may reach outside its buffer.
using Position = __int128_t;

/// Where the bytes of a step begin, without halo and before clipping. Not for a `whole` pattern.
Position positionOf(const AccessPattern& pattern, const NdRange& range, std::uint64_t step);

/// The bytes that are the steps' own, without halo.
Interval ownBytes(const BufferAccess& access, const NdRange& range, Interval steps);

/// The bytes that must be there beforehand. That includes those written, unless they are all overwritten.
Interval neededBytes(const BufferAccess& access, const NdRange& range, Interval steps);

Interval writtenBytes(const BufferAccess& access, const NdRange& range, Interval steps);

/// Those that are needed or written.
Interval accessedBytes(const BufferAccess& access, const NdRange& range, Interval steps);

/// The hull of all that the steps touch of one buffer, through any argument.
Interval touchedBytes(const KernelCall& call, const NdRange& range, BufferId buffer, Interval steps);

/// Whether this is the first of the call's arguments to name its buffer.
bool firstToName(const KernelCall& call, const CallArgument& argument);

/// Why the call can only run as one launch. Empty if it can be split.
std::string splitObstacle(const KernelCall& call);

} // namespace jcl::plan
