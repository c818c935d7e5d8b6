#pragma once

#include <jcl/protocol/Interval.h>

#include <vector>

namespace jcl::protocol {

/// A set of numbers, as sorted intervals that are neither empty nor adjacent. A single interval allocates nothing.
class IntervalSet {
public:
    IntervalSet() = default;
    IntervalSet(Interval one) : _hull(one.empty() ? Interval() : one) {}
    /// The union of any intervals.
    explicit IntervalSet(std::vector<Interval> any);

    [[nodiscard]] const Interval* begin() const { return _many.empty() ? &_hull : _many.data(); }
    [[nodiscard]] const Interval* end() const { return begin() + count(); }
    [[nodiscard]] std::size_t count() const { return _many.empty() && !empty() ? 1 : _many.size(); }
    [[nodiscard]] bool empty() const { return _hull.empty(); }
    [[nodiscard]] Interval hull() const { return _hull; }

    /// How many numbers it holds.
    [[nodiscard]] std::uint64_t size() const;
    [[nodiscard]] bool contains(const IntervalSet& other) const;
    [[nodiscard]] bool overlaps(const IntervalSet& other) const;
    [[nodiscard]] IntervalSet united(const IntervalSet& other) const;
    [[nodiscard]] IntervalSet without(const IntervalSet& other) const;

    /// A superset of at most `most` intervals, made by closing the smallest gaps.
    [[nodiscard]] IntervalSet thinned(std::size_t most) const;

private:
    Interval _hull;
    std::vector<Interval> _many; // if there are several
};

} // namespace jcl::protocol
