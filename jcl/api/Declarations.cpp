#include <jcl/api/Declarations.h>

#include <jcl/Error.h>
#include <jcl/plan/geometry/Footprint.h>

#include <fmt/core.h>

namespace jcl::detail {
namespace {

using protocol::AccessPattern;
using protocol::BufferAccess;
using protocol::Interval;
using protocol::NdRange;

AccessPattern inBytes(AccessPattern pattern, std::uint64_t elementSize) {
    constexpr std::uint64_t most = std::uint64_t{1} << 62;
    if (pattern.stride == 0 || pattern.stride > most / elementSize ||
        __builtin_mul_overflow(pattern.shift, elementSize, &pattern.shift))
        throw ArgumentError(
            fmt::format("its slices of {} elements are empty, or they or their offset too large", pattern.stride));
    pattern.stride *= elementSize;
    for (std::uint64_t* count : {&pattern.haloBefore, &pattern.haloAfter, &pattern.planeStride})
        *count = std::min(*count, most / elementSize) * elementSize;
    return pattern;
}

/// Only a last work-group that is padded may reach past the buffer's end, or a plane's.
void checkBounds(const BufferAccess& access, std::uint64_t elementSize, const NdRange& range) {
    const AccessPattern& pattern = access.pattern;
    const auto element = [&](std::uint64_t step) { return plan::positionOf(pattern, range, step) / elementSize; };
    const auto fitsBelow = [&](plan::Position end) {
        return element(range.steps()) <= end ||
               (range.hasGroup() && element(range.steps() - range.group[range.cut()]) < end);
    };
    constexpr std::string_view advice = "add clip if the kernel stays inside";
    const std::uint64_t count = access.bufferBytes / elementSize;
    const plan::Position lastPlane =
        static_cast<plan::Position>(pattern.planes - 1) * (pattern.planeStride / elementSize);
    if (element(0) < 0)
        throw ArgumentError(
            fmt::format("its first slice begins at element {}, before the buffer; {}", element(0), advice));
    if (!fitsBelow(count - lastPlane))
        throw ArgumentError(fmt::format("its slices reach to element {}, past the end of a buffer of {}; {}",
                                        element(range.steps()) + lastPlane, count, advice));
    if (const std::uint64_t end = plan::planeOf(access, range, 0).end / elementSize; !fitsBelow(end))
        throw ArgumentError(fmt::format("its slices reach to element {}, but its second plane begins at {}; {}",
                                        element(range.steps()), end, advice));
}

/// `partsCollide` for accesses with a `ranges` table: compares the bytes of all the segments.
bool segmentsCollide(const BufferAccess& first, const BufferAccess& second, const NdRange& range) {
    struct SegmentUse {
        Interval bytes;
        std::uint64_t segment;
        bool writes;
    };
    const std::uint64_t size = (first.pattern.table ? first : second).pattern.table->segmentSteps();
    std::vector<SegmentUse> uses;
    for (std::uint64_t step = 0; step < range.steps(); step += size) {
        for (const BufferAccess* access : {&first, &second}) {
            for (const Interval bytes :
                 plan::accessedBytes(*access, range, {step, std::min(step + size, range.steps())}).flat())
                uses.push_back({bytes, step, access->writes()});
        }
    }
    std::ranges::sort(uses, {}, [](const SegmentUse& use) { return use.bytes.begin; });
    std::vector<SegmentUse> open;
    for (const SegmentUse& use : uses) {
        std::erase_if(open, [&](const SegmentUse& earlier) { return earlier.bytes.end <= use.bytes.begin; });
        if (std::ranges::any_of(open, [&](const SegmentUse& earlier) {
                return earlier.segment != use.segment && (earlier.writes || use.writes);
            }))
            return true;
        open.push_back(use);
    }
    return false;
}

/// Both patterns are linear in the group, so two planes agree for all groups if they agree for two.
bool planesCollide(const BufferAccess& first, const BufferAccess& second, const NdRange& range) {
    const std::uint64_t unit = range.groupSteps();
    const auto at = [&](const BufferAccess& access, std::uint64_t plane, std::uint64_t step) {
        return plan::positionOf(access.pattern, range, step) +
               (static_cast<plan::Position>(plane) * access.pattern.planeStride);
    };
    const auto bounds = [&](const BufferAccess& access, std::uint64_t plane) {
        const Interval within = plan::planeOf(access, range, plane);
        return std::pair(std::max<plan::Position>(at(access, plane, 0), within.begin),
                         std::min<plan::Position>(at(access, plane, range.steps()), within.end));
    };
    for (std::uint64_t i = 0, j = 0; i < first.pattern.planes && j < second.pattern.planes;) { // both ascend
        const auto [begin, end] = bounds(first, i);
        const auto [otherBegin, otherEnd] = bounds(second, j);
        if (std::max(begin, otherBegin) < std::min(end, otherEnd) &&
            (at(first, i, 0) != at(second, j, 0) || at(first, i, unit) != at(second, j, unit)))
            return true;
        ++(end < otherEnd ? i : j);
    }
    return false;
}

} // namespace

AccessPattern checkPattern(BufferAccess access, std::uint64_t elementSize, const NdRange& range) {
    AccessPattern& pattern = access.pattern;
    if (pattern.kind == AccessPattern::Kind::Whole || range.items() == 0)
        return {};
    if (!pattern.isLinear())
        return pattern;
    pattern = inBytes(pattern, elementSize);
    if (pattern.kind == AccessPattern::Kind::PerGroup && !range.hasGroup())
        throw ArgumentError("perGroup needs the job to have a group, which a Reduction cannot");
    if (access.writes() && pattern.hasHalo())
        throw ArgumentError("it is written and has a halo, so its slices overlap: one part of the job would touch what "
                            "another writes. Read one buffer and write another");
    if (access.writes() && pattern.wrap)
        throw ArgumentError("it is written, and only what is read can wrap");
    if (!pattern.clip && !pattern.wrap)
        checkBounds(access, elementSize, range);
    else if (!pattern.clip && pattern.planeStride != 0 &&
             plan::planeOf(access, range, pattern.planes - 1).size() < pattern.planeStride)
        throw ArgumentError(fmt::format("its {} planes of {} elements do not fit in a buffer of {}", pattern.planes,
                                        pattern.planeStride / elementSize, access.bufferBytes / elementSize));
    return pattern;
}

bool mayClaimTooMuch(const BufferAccess& access, const NdRange& range) {
    const std::uint64_t stride = access.pattern.planeStride;
    if (stride == 0)
        return false;
    const Interval plane = plan::planeOf(access, range, 0);
    return plane.begin % stride != 0 &&
           plan::positionOf(access.pattern, range, range.steps()) > plane.begin - (plane.begin % stride) + stride;
}

bool partsCollide(const BufferAccess& first, const BufferAccess& second, const NdRange& range) {
    const Interval steps{0, range.steps()};
    if (range.items() == 0 || (!first.writes() && !second.writes()) ||
        !plan::accessedBytes(first, range, steps).flat().overlaps(plan::accessedBytes(second, range, steps).flat()))
        return false;
    if (first.pattern.table || second.pattern.table)
        return segmentsCollide(first, second, range);
    const auto plain = [](const AccessPattern& pattern) {
        return pattern.isLinear() && !pattern.hasHalo() && !pattern.wrap;
    };
    return !plain(first.pattern) || !plain(second.pattern) || planesCollide(first, second, range);
}

} // namespace jcl::detail
