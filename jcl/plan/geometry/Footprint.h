#pragma once

#include <jcl/plan/geometry/Names.h>

namespace jcl::plan {

// Footprints: the bytes that a job's steps touch through one argument. A `perGroup` pattern needs the range's group.

/// Where the bytes of a step begin in the first plane, without halo and before clipping. Only for a linear pattern.
Position positionOf(const AccessPattern& pattern, const NdRange& range, std::uint64_t step);

/// The bytes of one plane, to which its slices are clipped; with no planes, the whole buffer. A plane begins at its
/// first slice, or, if the pattern wraps, at a multiple of the plane stride.
Interval planeOf(const BufferAccess& access, const NdRange& range, std::uint64_t plane);

/// The bytes that are the steps' own, without halo.
StridedSet ownBytes(const BufferAccess& access, const NdRange& range, Interval steps);

/// The bytes that must be valid before the launch. These include the written bytes, unless all are overwritten.
StridedSet neededBytes(const BufferAccess& access, const NdRange& range, Interval steps);

StridedSet writtenBytes(const BufferAccess& access, const NdRange& range, Interval steps);

/// The bytes that are needed or written.
StridedSet accessedBytes(const BufferAccess& access, const NdRange& range, Interval steps);

/// The smallest window for all that the steps touch of one buffer, through any argument. A kernel has one pointer, so
/// the window includes the gaps. If `sparsePage` is not 0, untouched pages of that size are left out.
IntervalSet touchedBytes(const KernelCall& call, const NdRange& range, BufferId buffer, Interval steps,
                         std::uint64_t sparsePage);

/// Whether this is the first of the call's arguments to name its buffer.
bool firstToName(const KernelCall& call, const CallArgument& argument);

/// Whether the argument is a buffer of which each chunk takes its own slice.
inline bool isSliced(const CallArgument& argument) {
    return argument.isBuffer() && argument.access.pattern.kind != AccessPattern::Kind::Whole;
}

/// The size of the copies that one device needs to run any parts of a call that merges.
std::uint64_t workingCopyBytes(const KernelCall& call, const NdRange& range);

/// Why the call can only run as one launch. Empty if it can be split.
std::string splitObstacle(const KernelCall& call);

/// Whether another run may give other results. Which of two racing parts wins depends on the partition.
bool dependsOnOrder(const KernelCall& call, bool maySplit = true);

} // namespace jcl::plan
