#include <jcl/access/Collisions.h>

#include <bit>

namespace jcl::access {
namespace {

using protocol::Combiner;
using protocol::Merging;
using protocol::NdRange;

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
    constexpr Int fewShifts = 8;
    if (!one.hull().overlaps(other.hull()))
        return false;
    // Any row of one meets any row of the other just as its first row meets the other's, shifted by some rows.
    const Int pitch = std::max<std::uint64_t>({one.pitch, other.pitch, 1});
    const Int least =
        std::max<Int>(1 - Int{one.rows}, floorDivide(Int{one.within.begin} - other.within.end, pitch) + 1);
    const Int most = std::min<Int>(other.rows - 1, floorDivide(Int{one.within.end} - 1 - other.within.begin, pitch));
    if ((one.rows > 1 && other.rows > 1 && one.pitch != other.pitch) || most - least > fewShifts)
        return true;
    for (Int shift = least * pitch; shift <= most * pitch; shift += pitch) {
        Band shifted = other;
        shifted.first += shift * other.divisor;
        shifted.last += shift * other.divisor;
        shifted.within = {static_cast<std::uint64_t>(std::max<Int>(other.within.begin + shift, 0)),
                          static_cast<std::uint64_t>(other.within.end + shift)};
        if (meetAcrossCut(one, shifted, range) || meetAcrossCut(shifted, one, range))
            return true;
    }
    return false;
}

bool meets(const Band& band, const std::vector<Band>& others, const NdRange& range) {
    return std::ranges::any_of(others, [&](const Band& other) { return collide(band, other, range); });
}

std::string causeOf(const PathFootprint& footprint) {
    if (footprint.origin == Path::Origin::Wrapped)
        return " at a place whose calculation may wrap around";
    return footprint.origin == Path::Origin::Data ? " at a place that is known only as it runs" : "";
}

/// Describes a write that is not proved to lie apart from what other parts touch. Empty if there is none.
std::string collisionOf(const std::vector<PathFootprint>& footprints, const protocol::Reach& reach,
                        const NdRange& range, const Describer& describe) {
    const auto culprit =
        std::ranges::find_if(reach.own, [&](const Band& band) { return meets(band, reach.touched, range); });
    if (culprit == reach.own.end())
        return {};
    const PathFootprint* writer = nullptr;
    int attemptsLeft = 1000;
    for (const PathFootprint& footprint : footprints) {
        if (!footprint.writes() || !footprint.band.hull().overlaps(culprit->hull()))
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

/// The width in which the writes can be merged; 0 if there is none. In a narrower one, two parts that race for an
/// element could leave a mixture. In a wider one, one of two neighbours could be lost.
std::uint64_t widthOf(const std::vector<PathFootprint>& footprints) {
    std::set<std::uint64_t> numbers;
    std::set<std::uint64_t> wholes;
    for (const PathFootprint& footprint : footprints) {
        const Access& access = *footprint.access;
        if (!footprint.writes())
            continue;
        if (footprint.misaligned || access.width == 0)
            return 0;
        numbers.insert(access.width);
        wholes.insert(std::min<std::uint64_t>(access.alignment, std::uint64_t{1} << std::countr_zero(access.size)));
    }
    if (wholes.size() == 1)
        return *wholes.begin();
    return numbers.size() == 1 ? *numbers.begin() : 0;
}

/// Why the copies of a buffer with atomics cannot be combined. Empty if they can.
std::string whyNotCombined(const std::vector<PathFootprint>& footprints, const Access& atomic,
                           const Describer& describe) {
    for (const PathFootprint& footprint : footprints) {
        if (footprint.access->kind == Access::Kind::Atomic && footprint.access->combiner == Combiner::None)
            return describe(*footprint.access) + ", through which work-groups may talk to each other";
    }
    for (const PathFootprint& footprint : footprints) {
        if (footprint.access->combiner != atomic.combiner || footprint.access->size != atomic.size ||
            footprint.misaligned)
            return describe(atomic) + ", and " + describe(*footprint.access) + " in another way";
    }
    return {};
}

/// Why the copies of a buffer without atomics cannot be merged. Empty if they can.
std::string whyNotMerged(const std::vector<PathFootprint>& footprints, const protocol::Reach& reach,
                         const NdRange& range, const Describer& describe) {
    for (const PathFootprint& footprint : footprints) {
        if (footprint.access->polls && meets(footprint.band, reach.own, range))
            return describe(*footprint.access) +
                   " where other work-groups may write, and it is volatile or behind a fence, so it may wait for them";
    }
    return widthOf(footprints) == 0
               ? reach.whyMerged + ", and its stores have no common width and alignment in which to merge them"
               : "";
}

} // namespace

void decideSharing(const std::vector<PathFootprint>& footprints, const NdRange& range, const Describer& describe,
                   protocol::Reach& reach) {
    reach.whyMerged = collisionOf(footprints, reach, range, describe);
    if (reach.whyMerged.empty())
        return;
    const auto atomic =
        std::ranges::find(footprints, Access::Kind::Atomic, [](const auto& one) { return one.access->kind; });
    Merging merging;
    if (atomic != footprints.end()) {
        reach.whyMerged = describe(*atomic->access);
        reach.obstacle = whyNotCombined(footprints, *atomic->access, describe);
        merging = {Merging::Way::Combined, {atomic->access->size, atomic->access->combiner}};
    } else {
        reach.obstacle = whyNotMerged(footprints, reach, range, describe);
        merging = {Merging::Way::Merged, {widthOf(footprints)}};
    }
    if (!reach.obstacle.empty())
        return;
    const Interval all = bytesOf(reach.own, {0, range.steps()}).hull();
    const std::uint64_t width = merging.element.width;
    merging.bytes = {(all.begin + width - 1) / width * width, all.end / width * width};
    reach.merging = merging;
}

} // namespace jcl::access
