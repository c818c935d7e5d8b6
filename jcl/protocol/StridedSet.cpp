#include <jcl/protocol/StridedSet.h>

#include <numeric>
#include <set>

namespace jcl::protocol {
namespace {

IntervalSet rowsOf(const Strided* first, const Strided* end) {
    std::vector<Interval> rows;
    for (; first != end; ++first) {
        for (std::uint64_t row = 0; row < first->count; ++row)
            rows.push_back(first->row(row));
    }
    return IntervalSet(std::move(rows));
}

/// Unites pieces that are plain or have that pitch, by seeing them as rectangles in a matrix of that width.
std::vector<Strided> united(const std::vector<Strided>& pieces, std::uint64_t pitch) {
    std::vector<Rectangle> rectangles;
    std::set<std::uint64_t> edges;
    for (const Strided& piece : pieces) {
        visitRectangles(piece, pitch, [&](const Rectangle& one) {
            rectangles.push_back(one);
            edges.insert({one.rows.begin, one.rows.end});
        });
    }
    std::vector<Strided> all;
    IntervalSet columns; // of the rows from `first` on
    std::uint64_t first = 0;
    for (const std::uint64_t edge : edges) {
        std::vector<Interval> there;
        for (const Rectangle& one : rectangles) {
            if (one.rows.begin <= edge && edge < one.rows.end)
                there.push_back(one.columns);
        }
        IntervalSet next(std::move(there));
        if (std::ranges::equal(next, columns))
            continue;
        for (const Interval some : columns)
            all.push_back(Rectangle{{first, edge}, some}.bytes(pitch));
        columns = std::move(next);
        first = edge;
    }
    return all;
}

} // namespace

StridedSet::StridedSet(const IntervalSet& intervals) {
    if (intervals.count() > 1)
        _many.assign(intervals.begin(), intervals.end());
    else
        _one = intervals.hull();
}

StridedSet::StridedSet(const std::vector<Strided>& any) {
    constexpr std::uint64_t fewRows = 8;
    constexpr std::size_t mostRectangles = 256; // uniting them takes quadratic time
    const auto tallest = std::ranges::max_element(any, {}, &Strided::count);
    if (any.size() == 1) {
        _one = any.front();
        return;
    }
    std::vector<Strided> pieces;
    for (auto one = any.begin(); one != any.end() && tallest->count > fewRows && pieces.size() <= mostRectangles;
         ++one) {
        if (one->pitch == tallest->pitch)
            pieces.push_back(*one);
        for (std::uint64_t row = 0; one->pitch != tallest->pitch && row < std::min(one->count, mostRectangles + 1);
             ++row)
            pieces.emplace_back(one->row(row));
    }
    if (pieces.empty() || pieces.size() > mostRectangles)
        *this = rowsOf(any.data(), any.data() + any.size());
    else
        _many = united(pieces, tallest->pitch);
}

std::uint64_t StridedSet::size() const {
    return std::accumulate(begin(), end(), std::uint64_t{0},
                           [](std::uint64_t sum, const Strided& one) { return sum + one.size(); });
}

Interval StridedSet::hull() const {
    return std::accumulate(begin(), end(), Interval(),
                           [](Interval all, const Strided& one) { return all.hull(one.hull()); });
}

IntervalSet StridedSet::flat() const {
    return _many.empty() && _one.isPlain() ? IntervalSet(_one.hull()) : rowsOf(begin(), end());
}

} // namespace jcl::protocol
