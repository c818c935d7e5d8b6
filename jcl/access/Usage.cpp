#include <jcl/access/Usage.h>

namespace jcl::access {
namespace {

using protocol::AccessMode;
using protocol::AccessPattern;
using protocol::NdRange;

/// Widens `wide` to hold `other` too, if that adds almost no other bytes. Returns whether it did.
bool absorb(Band& wide, const Band& other) {
    if (wide.unit != other.unit || wide.stride != other.stride || wide.divisor != other.divisor ||
        wide.pitch != other.pitch || wide.rows != other.rows)
        return false;
    const Int gap = std::max(wide.first - other.last, other.first - wide.last);
    const bool holds = wide.indices.contains(other.indices) && wide.first <= other.first && other.last <= wide.last;
    const bool beside = wide.indices == other.indices && gap <= std::max(magnitudeOf(wide.stride), wide.divisor);
    const bool continues = wide.first == other.first && wide.last == other.last &&
                           wide.indices.begin <= other.indices.end && other.indices.begin <= wide.indices.end;
    if (!holds && !beside && !continues)
        return false;
    wide.indices = wide.indices.hull(other.indices);
    wide.first = std::min(wide.first, other.first);
    wide.last = std::max(wide.last, other.last);
    wide.within = wide.within.hull(other.within);
    return true;
}

Interval stepsOf(const Band& band) {
    return {band.indices.begin * band.unit, band.indices.end * band.unit};
}

/// Adds the band, merged with any that it can be. Pairs are tested for collisions, so past a limit the last band grows.
void addMerged(std::vector<Band>& bands, Band band) {
    constexpr std::size_t mostBands = 80;
    for (std::size_t i = 0; i < bands.size();) {
        if (absorb(bands[i], band))
            band = bands[i];
        else if (!absorb(band, bands[i])) {
            ++i;
            continue;
        }
        bands.erase(bands.begin() + static_cast<std::ptrdiff_t>(i));
        i = 0;
    }
    if (bands.size() < mostBands) {
        bands.push_back(band);
        return;
    }
    Band& last = bands.back();
    if (last.unit == band.unit && last.stride == band.stride && last.divisor == band.divisor &&
        last.rows + band.rows == 2) {
        last = {last.indices.hull(band.indices),
                band.unit,
                band.stride,
                band.divisor,
                std::min(last.first, band.first),
                std::max(last.last, band.last),
                last.within.hull(band.within)};
        return;
    }
    const Interval within = last.hull().hull(band.hull());
    last = {stepsOf(last).hull(stepsOf(band)), 1, 0, 1, within.begin, within.end, within};
}

/// The band that moves over the most bytes. Null if none moves.
const Band* leadingIn(const std::vector<Band>& bands) {
    const auto sweep = [](const Band& band) { return magnitudeOf(band.stride) * band.indices.size() / band.divisor; };
    const auto found = std::ranges::max_element(bands, {}, sweep);
    return found == bands.end() || found->stride == 0 ? nullptr : &*found;
}

/// The middle of the band, so narrow that each byte belongs to one index.
Band withoutHalo(Band band) {
    const Int excess = std::max<Int>(band.last - band.first + 1 - std::max(magnitudeOf(band.stride), band.divisor), 0);
    band.first += excess / 2;
    band.last -= excess - (excess / 2);
    return band;
}

/// Gives the pattern the stride and shift of the leading band, as a guide for the layout.
void follow(const Band* leading, const NdRange& range, AccessPattern& pattern) {
    pattern.kind = AccessPattern::Kind::Ranges;
    if (leading == nullptr || leading->stride < 0 || leading->divisor != 1)
        return;
    const Int shift = leading->first - (leading->unit == 1 ? leading->stride * range.offset[range.cut()] : 0);
    if (!boundsOfType(64, true).contains({shift, shift}))
        return;
    pattern.kind = leading->unit == 1 ? AccessPattern::Kind::Slice : AccessPattern::Kind::PerGroup;
    pattern.stride = static_cast<std::uint64_t>(leading->stride);
    pattern.shift = static_cast<std::int64_t>(shift);
}

} // namespace

Usage usageOf(const std::vector<PathFootprint>& footprints, std::vector<Band> strays, const NdRange& range,
              const Describer& describe) {
    auto reach = std::make_shared<protocol::Reach>();
    reach->strays = std::move(strays);
    for (const PathFootprint& footprint : footprints) {
        if (footprint.writes())
            addMerged(reach->own, footprint.band);
    }
    reach->touched = reach->own;
    for (const PathFootprint& footprint : footprints) {
        if (!footprint.writes())
            addMerged(reach->touched, footprint.band);
    }
    const Interval all{0, range.steps()};
    const Interval first{0, range.groupSteps()};
    const Interval last{range.steps() - first.size(), range.steps()};
    const protocol::StridedSet everything = bytesOf(reach->touched, all);
    const bool sameForAll = bytesOf(reach->touched, first).size() == everything.size() &&
                            bytesOf(reach->touched, last).size() == everything.size();
    Usage usage{.pattern = {.reach = reach}};
    if (!reach->own.empty()) {
        decideSharing(footprints, range, describe, *reach);
        const bool merges = reach->merging.way != protocol::Merging::Way::Proved; // which needs the old contents
        const bool reads = !std::ranges::all_of(
            footprints, [](const PathFootprint& footprint) { return footprint.access->kind == Access::Kind::Write; });
        usage.mode = reads                                                          ? AccessMode::InOut
                     : !merges && coveredBy(footprints).contains(everything.flat()) ? AccessMode::Overwrite
                                                                                    : AccessMode::Out;
        if (!reach->obstacle.empty() || (merges && sameForAll))
            return usage;
    } else if (sameForAll) {
        reach->own = reach->touched;
        return usage;
    } else if (const Band* leading = leadingIn(reach->touched)) {
        for (const Band& band : reach->touched) { // other planes of the leading band
            const auto overlaps = [&](const Band& other) { return other.hull().overlaps(band.hull()); };
            if (&band == leading ||
                (band.stride == leading->stride && !overlaps(*leading) && std::ranges::none_of(reach->own, overlaps)))
                reach->own.push_back(withoutHalo(band));
        }
    } else {
        reach->own = reach->touched;
    }
    follow(leadingIn(reach->own), range, usage.pattern);
    const std::uint64_t middle = range.steps() / first.size() / 2 * first.size();
    const Interval part{middle, middle + first.size()};
    reach->hasHalo = bytesOf(reach->own, part).size() < bytesOf(reach->touched, part).size();
    return usage;
}

} // namespace jcl::access
