#pragma once

#include <jcl/access/Path.h>

namespace jcl::access {

using protocol::Band;
using protocol::Interval;
using protocol::IntervalSet;

/// What one access may touch on one path.
struct Touch {
    Band band;
    const Access* access;
    Path::Origin origin; ///< Of its place.

    /// Unless empty, each index of the band really touches its first and its last byte, though they may lie outside the
    /// buffer. These are the factors of the ids and counters in its place, with their numbers of values.
    std::vector<std::pair<Int, Int>> lattice = {};
    Int start = 0; ///< The first byte of the lattice.

    [[nodiscard]] bool writes() const { return access->kind != Access::Kind::Read; }
};

/// Adds all that the access may touch of `view`, the bytes of a buffer at which its parameter points. `strays` are as
/// in a `Reach`.
void addTouches(LaunchContext& launch, const Access& access, Interval view, std::vector<Touch>& touches,
                std::vector<Band>& strays);

/// The bytes that the launch is sure to write.
IntervalSet coveredBy(const std::vector<Touch>& touches);

} // namespace jcl::access
