#pragma once

#include <jcl/access/Path.h>

namespace jcl::access {

using protocol::Band;
using protocol::Interval;
using protocol::IntervalSet;

/// The bytes that one access may touch on one path.
struct PathFootprint {
    Band band;
    const Access* access;
    Path::Origin origin; ///< How well the offset is known.

    /// For each id and counter in the offset, its factor and its number of values. It is set only if each index of the
    /// band is sure to touch its first and its last byte, though those may lie outside the buffer.
    std::vector<std::pair<Int, Int>> lattice = {};
    Int start = 0;           ///< The first byte of the lattice.
    bool misaligned = false; ///< The offset is not proved to have the alignment that the access claims.

    [[nodiscard]] bool writes() const { return access->kind != Access::Kind::Read; }
};

/// The bytes of its buffer that an argument points to.
inline Interval viewOf(const protocol::BufferAccess& access) {
    return access.view.empty() ? Interval{0, access.bufferBytes} : access.view;
}

/// Adds the access's footprint on each path, within `view`: the bytes of the buffer that its parameter points to.
/// `strays` is as in `Reach`.
void addFootprints(LaunchContext& launch, const Access& access, Interval view, std::vector<PathFootprint>& footprints,
                   std::vector<Band>& strays);

/// The bytes that the launch is sure to write.
IntervalSet coveredBy(const std::vector<PathFootprint>& footprints);

} // namespace jcl::access
