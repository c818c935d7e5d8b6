#pragma once

#include <jcl/plan/geometry/Names.h>

namespace jcl::plan {

// The bytes that some steps of a job touch through one argument. A `perGroup` pattern needs the range's group.

/// Where the bytes of a step begin in the first plane, without halo and before clipping. Only for a linear pattern.
Position positionOf(const AccessPattern& pattern, const NdRange& range, std::uint64_t step);

/// The bytes of one plane, to which its slices are clipped; with no planes, those of the buffer. A plane
/// begins with its first slice, but one that wraps at a multiple of the stride.
Interval planeOf(const BufferAccess& access, const NdRange& range, std::uint64_t plane);

/// The bytes that are the steps' own, without halo.
IntervalSet ownBytes(const BufferAccess& access, const NdRange& range, Interval steps);

/// The bytes that must be there beforehand. That includes those written, unless they are all overwritten.
IntervalSet neededBytes(const BufferAccess& access, const NdRange& range, Interval steps);

IntervalSet writtenBytes(const BufferAccess& access, const NdRange& range, Interval steps);

/// Those that are needed or written.
IntervalSet accessedBytes(const BufferAccess& access, const NdRange& range, Interval steps);

/// The least window that will do for all that the steps touch of one buffer, through any argument. A kernel has one
/// pointer, so that includes the gaps, unless it can leave out unused pages: those of `sparsePage` bytes, if that is
/// not 0.
IntervalSet touchedBytes(const KernelCall& call, const NdRange& range, BufferId buffer, Interval steps,
                         std::uint64_t sparsePage);

/// Whether this is the first of the call's arguments to name its buffer.
bool firstToName(const KernelCall& call, const CallArgument& argument);

/// Whether it is a buffer of which each part of the job takes its own share.
inline bool isSliced(const CallArgument& argument) {
    return argument.isBuffer() && argument.access.pattern.kind != AccessPattern::Kind::Whole;
}

/// Why the call can only run as one launch. Empty if it can be split.
std::string splitObstacle(const KernelCall& call);

} // namespace jcl::plan
