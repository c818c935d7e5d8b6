#pragma once

#include <jcl/protocol/Box.h>
#include <jcl/protocol/Interval.h>

namespace jcl::icd {

using protocol::Box;

/// A rectangle of bytes, as rows in slices, in a storage or in the application's memory.
struct Rect {
    std::array<std::uint64_t, 3> size{}; ///< Bytes in a row, rows and slices.
    std::uint64_t first = 0;
    Box::Pitches pitches{};

    static Rect of(protocol::Interval bytes) {
        return {{bytes.size(), 1, 1}, bytes.begin, {bytes.size(), bytes.size()}};
    }

    [[nodiscard]] std::uint64_t bytes() const { return Box{size}.bytes(); }
    [[nodiscard]] protocol::Interval hull() const { return {first, first + Box{size}.reach(pitches)}; }
    [[nodiscard]] bool hasGaps() const { return hull().size() != bytes(); }
    /// The same rows with no gaps, from that byte on.
    [[nodiscard]] Rect packedAt(std::uint64_t at) const { return {size, at, Box{size}.packed()}; }
    /// Whether it shares a byte with another rectangle of the same size.
    [[nodiscard]] bool overlaps(const Rect& other) const;
};

} // namespace jcl::icd
