#include <jcl/protocol/RangeTable.h>

namespace jcl::protocol {

RangeTable::RangeTable(std::uint64_t segmentSteps, std::vector<IntervalSet> segments, bool exact)
    : _segmentSteps(segmentSteps), _exact(exact), _tree(segments.size()) {
    for (const IntervalSet& segment : segments)
        _tree.push_back(join(segment, {}));
    for (std::size_t node = segments.size(); node-- > 1;)
        _tree[node] = join(_tree[2 * node], _tree[(2 * node) + 1]);
}

IntervalSet RangeTable::join(const IntervalSet& first, const IntervalSet& second) const {
    return _exact ? first.united(second) : first.united(second).thinned(fewIntervals);
}

IntervalSet RangeTable::bytesOf(Interval steps) const {
    IntervalSet bytes;
    if (steps.empty())
        return bytes;
    const std::size_t segments = _tree.size() / 2;
    std::size_t begin = segments + (steps.begin / _segmentSteps);
    for (std::size_t end = segments + ((steps.end - 1) / _segmentSteps) + 1; begin < end; begin /= 2, end /= 2) {
        if (begin % 2 == 1)
            bytes = bytes.united(_tree.at(begin++));
        if (end % 2 == 1)
            bytes = bytes.united(_tree.at(--end));
    }
    return join(bytes, {});
}

} // namespace jcl::protocol
