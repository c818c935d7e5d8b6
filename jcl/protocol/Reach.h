#pragma once

#include <jcl/protocol/Merging.h>
#include <jcl/protocol/StridedSet.h>

#include <string>

namespace jcl::protocol {

/// Wide enough for any product of a step and a stride, and signed, since a pattern may reach outside its buffer.
using Position = __int128_t;

/// Rounds towards minus infinity. The divisor is positive.
inline Position floorDivide(Position dividend, Position divisor) {
    return divisor == 1 ? dividend : (dividend / divisor) - (dividend % divisor < 0 ? 1 : 0);
}

/// Bytes whose position is linear in the step. With i = step / unit, they are those b in `within` for which stride * i
/// + first <= divisor * b <= stride * i + last.
struct Band {
    Interval indices; ///< The values of i that touch anything.
    std::uint64_t unit = 1;
    Position stride = 0;
    Position divisor = 1;
    Position first = 0;
    Position last = 0;
    Interval within;
    std::uint64_t pitch = 0; ///< Those bytes repeat at this distance, in so many `rows`.
    std::uint64_t rows = 1;

    /// In each row, the interval from the first byte of these steps to their last.
    [[nodiscard]] Strided bytesOf(Interval steps) const;

    /// From the first byte of the first row to the end of the last.
    [[nodiscard]] Interval hull() const { return {within.begin, within.end + (pitch * (rows - 1))}; }

    /// The first or the last byte of `within`, if all of these steps' bytes lie beyond that end. Otherwise empty.
    [[nodiscard]] Interval edgeOf(Interval steps) const;
};

StridedSet bytesOf(const std::vector<Band>& bands, Interval steps);

/// The bytes of one buffer that one launch may access, as jclc has proved them. Immutable.
struct Reach {
    std::vector<Band> touched; ///< All that may be read or written.
    std::vector<Band> own;     ///< The part that may be written; for a buffer that is only read, all but the halo.
    /// Bands that may leave the buffer, which is their `within`. A window then extends to that end, where it has slack.
    std::vector<Band> strays;
    bool hasHalo = false; ///< A hint for the layout. Even if false, a step near an end may read beyond its own bytes.
    std::string obstacle; ///< Why this buffer keeps the launch from being split. Empty if it does not.
    Merging merging;
    std::string whyMerged; ///< Why the writes are not proved apart, if the launch can be split even so.
};

} // namespace jcl::protocol
