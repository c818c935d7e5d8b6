#pragma once

#include <jcl/protocol/IntervalSet.h>

namespace jcl::protocol {

/// The bytes that a `ranges` pattern accesses, for each segment of a range's steps. Immutable.
class RangeTable {
public:
    /// Each segment has `segmentSteps` steps. Unless `exact`, the table may give more bytes in fewer intervals.
    RangeTable(std::uint64_t segmentSteps, std::vector<IntervalSet> segments, bool exact);

    /// The most intervals in a set, where the table is not exact.
    static constexpr std::size_t fewIntervals = 32;

    /// The bytes of all the segments that the steps overlap.
    [[nodiscard]] IntervalSet bytesOf(Interval steps) const;

    [[nodiscard]] std::uint64_t segmentSteps() const { return _segmentSteps; }

private:
    [[nodiscard]] IntervalSet join(const IntervalSet& first, const IntervalSet& second) const;

    std::uint64_t _segmentSteps;
    bool _exact;
    std::vector<IntervalSet> _tree; // node i joins 2i and 2i + 1; the second half are the segments
};

} // namespace jcl::protocol
