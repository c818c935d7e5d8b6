#pragma once

#include <jcl/protocol/Box.h>
#include <jcl/protocol/Interval.h>

namespace jcl::icd {

using protocol::Box;

/// Rows in slices, where they lie in a storage or in the application's memory.
struct Rows {
    std::array<std::uint64_t, 3> size{}; ///< Bytes in a row, rows and slices.
    std::uint64_t first = 0;
    Box::Pitches pitches{};

    /// One row.
    static Rows of(protocol::Interval bytes) {
        return {{bytes.size(), 1, 1}, bytes.begin, {bytes.size(), bytes.size()}};
    }

    [[nodiscard]] std::uint64_t bytes() const { return Box{size}.bytes(); }
    [[nodiscard]] protocol::Interval hull() const { return {first, first + Box{size}.reach(pitches)}; }
    [[nodiscard]] bool hasGaps() const { return hull().size() != bytes(); }
    /// The same rows with no gaps, from that byte on.
    [[nodiscard]] Rows packedAt(std::uint64_t at) const { return {size, at, Box{size}.packed()}; }
    /// Whether they share a byte with rows of the same size.
    [[nodiscard]] bool overlaps(const Rows& other) const;
};

} // namespace jcl::icd
