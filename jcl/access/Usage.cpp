#include <jcl/access/Usage.h>

namespace jcl::access {
namespace {

using protocol::AccessMode;
using protocol::AccessPattern;
using protocol::NdRange;

/// Widens `wide` to hold `other` too, if that adds almost no other bytes. Returns whether it did.
bool absorb(Band& wide, const Band& other) {
    if (wide.unit != other.unit || wide.stride != other.stride || wide.divisor != other.divisor)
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
    if (last.unit == band.unit && last.stride == band.stride && last.divisor == band.divisor) {
        last = {last.indices.hull(band.indices),
                band.unit,
                band.stride,
                band.divisor,
                std::min(last.first, band.first),
                std::max(last.last, band.last),
                last.within.hull(band.within)};
        return;
    }
    const Interval within = last.within.hull(band.within);
    last = {stepsOf(last).hull(stepsOf(band)), 1, 0, 1, within.begin, within.end, within};
}

/// Whether the range can be cut so that `before`, on one side, and `after`, on the other, share a byte.
bool meetAcrossCut(const Band& before, const Band& after, const NdRange& range) {
    const Interval shared = before.within.intersection(after.within);
    if (shared.empty())
        return false;
    const std::uint64_t group = range.groupSteps();
    Polyhedron points;
    const Affine cut = group * Affine::of(points.add({1, (range.steps() - 1) / group}));
    const Affine byte = Affine::of(points.add({shared.begin, shared.end - 1}));
    for (const bool isBefore : {true, false}) {
        const Band* band = isBefore ? &before : &after;
        for (const bool isFirst : {true, false}) { // a chunk takes all from its first byte to its last
            const Affine index = Affine::of(points.add({band->indices.begin, band->indices.end - 1}));
            points.require(isBefore ? cut - (band->unit * index) - 1 : (band->unit * index) - cut);
            const Affine offset = (band->divisor * byte) - (band->stride * index);
            points.require(isFirst ? offset - band->first : band->last - offset);
        }
    }
    return !points.isEmpty();
}

bool collide(const Band& one, const Band& other, const NdRange& range) {
    return meetAcrossCut(one, other, range) || meetAcrossCut(other, one, range);
}

std::string causeOf(const PathFootprint& footprint) {
    if (footprint.origin == Path::Origin::Wrapped)
        return " at a place whose calculation may wrap around";
    return footprint.origin == Path::Origin::Data ? " at a place that is known only as it runs" : "";
}

std::string obstacleOf(const std::vector<PathFootprint>& footprints, const protocol::Reach& reach, const NdRange& range,
                       const Describer& describe) {
    for (const PathFootprint& footprint : footprints) {
        if (footprint.access->kind == Access::Kind::Atomic)
            return describe(*footprint.access);
    }
    const auto meets = [&](const Band& band, const std::vector<Band>& others) {
        return std::ranges::any_of(others, [&](const Band& other) { return collide(band, other, range); });
    };
    const auto culprit = std::ranges::find_if(reach.own, [&](const Band& band) { return meets(band, reach.touched); });
    if (culprit == reach.own.end())
        return {};
    const PathFootprint* writer = nullptr;
    int attemptsLeft = 1000;
    for (const PathFootprint& footprint : footprints) {
        if (!footprint.writes() || !footprint.band.within.overlaps(culprit->within))
            continue;
        writer = &footprint;
        if (collide(footprint.band, footprint.band, range))
            return describe(*footprint.access) +
                   (causeOf(footprint).empty()
                        ? " where other work-items may too, or between the places that they write"
                        : causeOf(footprint));
        for (const PathFootprint& other : footprints) {
            if (--attemptsLeft < 0)
                return describe(*footprint.access) + " in too many places to tell apart";
            if (collide(footprint.band, other.band, range))
                return describe(*footprint.access) + " where, for other work-items, " + describe(*other.access) +
                       causeOf(other);
        }
    }
    return describe(*writer->access) + " between the places of other work-items";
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
    const Int shift = leading->first - (leading->unit == 1 ? leading->stride * range.offset[range.last()] : 0);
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
    Usage usage{.pattern = {.reach = reach}};
    if (!reach->own.empty()) {
        const bool reads = !std::ranges::all_of(
            footprints, [](const PathFootprint& footprint) { return footprint.access->kind == Access::Kind::Write; });
        usage.mode = reads                                                          ? AccessMode::InOut
                     : coveredBy(footprints).contains(bytesOf(reach->touched, all)) ? AccessMode::Overwrite
                                                                                    : AccessMode::Out;
        reach->obstacle = obstacleOf(footprints, *reach, range, describe);
        if (!reach->obstacle.empty())
            return usage;
    } else if (const IntervalSet everything = bytesOf(reach->touched, all);
               bytesOf(reach->touched, first).contains(everything) &&
               bytesOf(reach->touched, last).contains(everything)) {
        reach->own = reach->touched;
        return usage;
    } else if (const Band* leading = leadingIn(reach->touched)) {
        for (const Band& band : reach->touched) { // other planes of the leading band
            const auto overlaps = [&](const Band& other) { return other.within.overlaps(band.within); };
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
    reach->hasHalo = !bytesOf(reach->own, part).contains(bytesOf(reach->touched, part));
    return usage;
}

} // namespace jcl::access
