#include <jcl/api/RangeSource.h>

#include <jcl/Error.h>
#include <jcl/plan/geometry/Names.h>

#include <fmt/core.h>

#include <bit>

namespace jcl::detail {

using protocol::Interval;
using protocol::IntervalSet;
using protocol::RangeTable;

std::uint64_t RangeSource::segmentStepsOf(const protocol::NdRange& range) {
    constexpr std::uint64_t mostSegments = 1024;
    const std::uint64_t group = range.groupSteps();
    return group * std::bit_ceil(plan::divideUp(range.steps(), group * mostSegments));
}

IntervalSet RangeSource::ask(const Question& question, Range ids) const {
    std::vector<Interval> bytes;
    for (const auto& [begin, end] : _function(ids)) {
        if (end < begin || (end > question.elements && end > begin && !question.clip))
            throw ArgumentError(fmt::format(
                "for the ids [{}, {}) its function gives the elements [{}, {}), {}", ids.begin, ids.end, begin, end,
                end < begin ? "which end before they begin"
                            : fmt::format("past the end of a buffer of {}", question.elements)));
        bytes.push_back({std::min(begin, question.elements) * question.elementSize,
                         std::min(end, question.elements) * question.elementSize});
    }
    const IntervalSet set(std::move(bytes));
    return question.exact ? set : set.thinned(RangeTable::fewIntervals);
}

std::shared_ptr<const RangeTable> RangeSource::table(const Question& question) {
    constexpr std::size_t mostIntervals = 65536;
    constexpr std::size_t mostKept = 32;
    const std::lock_guard lock(_mutex);
    for (const auto& [asked, table] : _answers) {
        if (asked == question)
            return table;
    }
    std::vector<IntervalSet> segments;
    std::size_t intervals = 0;
    for (std::uint64_t first = question.ids.begin; first < question.ids.end; first += question.segmentSteps) {
        segments.push_back(ask(question, {first, std::min(first + question.segmentSteps, question.ids.end)}));
        if (intervals += segments.back().count(); intervals > mostIntervals)
            throw ArgumentError(fmt::format(
                "its function gives more than {} separate ranges of a buffer that is written", mostIntervals));
    }
    if (_answers.size() == mostKept)
        _answers.erase(_answers.begin());
    return _answers
        .emplace_back(question,
                      std::make_shared<RangeTable>(question.segmentSteps, std::move(segments), question.exact))
        .second;
}

} // namespace jcl::detail
