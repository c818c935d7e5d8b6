#pragma once

#include <jcl/protocol/IntervalSet.h>
#include <jcl/protocol/Strided.h>

#include <functional>

namespace jcl::protocol {

/// A set of bytes, as disjoint pieces. Its size in memory does not grow with the rows of a piece, and a single piece
/// allocates nothing.
class StridedSet {
public:
    StridedSet() = default;
    StridedSet(const Strided& one) : _one(one) {}
    StridedSet(Interval one) : _one(one) {}
    StridedSet(const IntervalSet& intervals);
    /// The union of any pieces.
    explicit StridedSet(const std::vector<Strided>& any);

    [[nodiscard]] const Strided* begin() const { return _many.empty() ? &_one : _many.data(); }
    [[nodiscard]] const Strided* end() const { return begin() + (_one.empty() ? _many.size() : 1); }
    [[nodiscard]] bool empty() const { return begin() == end(); }
    [[nodiscard]] std::uint64_t size() const;
    [[nodiscard]] Interval hull() const;
    /// Whether no piece has several rows.
    [[nodiscard]] bool isPlain() const { return std::all_of(begin(), end(), std::mem_fn(&Strided::isPlain)); }

    /// The same bytes, row by row.
    [[nodiscard]] IntervalSet flat() const;

private:
    Strided _one;
    std::vector<Strided> _many; // in place of `_one`
};

} // namespace jcl::protocol
