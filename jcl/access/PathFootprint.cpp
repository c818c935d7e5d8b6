#include <jcl/access/PathFootprint.h>

namespace jcl::access {
namespace {

/// A variable whose factor exceeds the span of all the steps selects a plane. Each of a few planes gets its own path.
Affine inOnePlane(Path& path, Affine place) {
    constexpr Int mostPlanes = 64;
    const auto [stride, divisor] = path.slopeOf(place);
    const Bounds steps = path.points().boundsOf(path.step());
    const Int span = magnitudeOf(stride) * (steps.most - steps.least) / divisor;
    Int planes = 1;
    for (const auto& [variable, factor] : Affine(place).terms) {
        const Bounds bounds = path.points().boundsOf(variable);
        const Int count = bounds.most - bounds.least + 1;
        if (span == 0 || variable == path.step() || magnitudeOf(factor) <= span || count > mostPlanes / planes)
            continue;
        planes *= count;
        place = place + (factor * (path.enumerate(variable) - Affine::of(variable)));
    }
    return place;
}

void addLattice(const Path& path, const Affine& place, PathFootprint& footprint) {
    footprint.start = path.points().roughly(place).least;
    for (const auto& [variable, factor] : place.terms) {
        const Bounds bounds = path.points().boundsOf(variable);
        if (bounds.most > bounds.least)
            footprint.lattice.emplace_back(magnitudeOf(factor), bounds.most - bounds.least + 1);
    }
    footprint.lattice.emplace_back(0, 1);
    std::ranges::sort(footprint.lattice);
}

std::optional<PathFootprint> footprintOn(LaunchContext& launch, Path& path, const Access& access, NodeId condition,
                                         Interval view, std::vector<Band>& strays) {
    path.assume(condition);
    const Affine anywhere = path.read(access.offset) + view.begin;
    const bool exact = condition == access.condition && path.isExact(access.loop);
    const Affine place = inOnePlane(path, anywhere);
    if (path.isDead() || path.points().isEmpty())
        return std::nullopt;
    const Polyhedron& points = path.points();
    auto [stride, divisor] = path.slopeOf(place);
    std::optional<Affine> rest = Affine::combined(divisor, place, -stride, Affine::of(path.step()));
    if (!rest || !points.canHold(*rest)) {
        std::tie(stride, divisor) = std::pair(0, 1);
        rest = place;
    }
    const Bounds indices = points.closely(Affine::of(path.step()));
    const Bounds offsets = points.closely(*rest);
    const Bounds places = points.closely(place);
    const Int begin = std::max<Int>(places.least, view.begin);
    const Int end = std::min<Int>(places.most + access.size, view.end);
    if (!Bounds{view.begin, Int{view.end} - access.size}.contains(places) &&
        path.originOf(place) <= Path::Origin::Derived)
        launch.mayOverrun.insert(&access);
    if (indices.empty() || offsets.empty() || places.empty())
        return std::nullopt;
    Band band{{static_cast<std::uint64_t>(indices.least), static_cast<std::uint64_t>(indices.most) + 1},
              path.unit(),
              stride,
              divisor,
              offsets.least,
              offsets.most + (divisor * (access.size - 1)),
              view};
    const auto straysAt = [&](std::uint64_t index) {
        return !band.edgeOf({index * band.unit, (index * band.unit) + 1}).empty();
    };
    if (straysAt(band.indices.begin) || straysAt(band.indices.end - 1))
        strays.push_back(band);
    if (end <= begin)
        return std::nullopt;

    band.within = {static_cast<std::uint64_t>(begin), static_cast<std::uint64_t>(end)};
    PathFootprint footprint{band, &access, path.originOf(place)};
    if (exact && stride == place.factorOf(path.step()))
        addLattice(path, place, footprint);
    return footprint;
}

} // namespace

void addFootprints(LaunchContext& launch, const Access& access, Interval view, std::vector<PathFootprint>& footprints,
                   std::vector<Band>& strays) {
    const std::size_t before = footprints.size();
    const auto restart = [&] {
        footprints.erase(footprints.begin() + static_cast<std::ptrdiff_t>(before), footprints.end());
    };
    for (const NodeId condition : {access.condition, always}) {
        const auto visit = [&](Path& path) {
            if (auto footprint = footprintOn(launch, path, access, condition, view, strays))
                footprints.push_back(std::move(*footprint));
        };
        if (Path::explore(launch, visit, restart))
            return;
    }
    restart();
    footprints.push_back(
        {{{0, launch.call.range.steps()}, 1, 0, 1, view.begin, view.end, view}, &access, Path::Origin::Data});
}

/// Writes on one lattice cover it without gaps if together they reach from each of its points to the next.
IntervalSet coveredBy(const std::vector<PathFootprint>& footprints) {
    std::map<std::vector<std::pair<Int, Int>>, std::vector<Interval>> cells;
    for (const PathFootprint& footprint : footprints) {
        if (footprint.access->kind == Access::Kind::Write && !footprint.lattice.empty() &&
            footprint.start == footprint.band.within.begin)
            cells[footprint.lattice].push_back(
                {footprint.band.within.begin, footprint.band.within.begin + footprint.access->size});
    }
    std::vector<Interval> covered;
    for (auto& [lattice, pieces] : cells) {
        for (const Interval cell : IntervalSet(std::move(pieces))) {
            Int length = cell.size();
            for (const auto& [factor, count] : lattice)
                length += factor <= length ? factor * (count - 1) : 0;
            covered.push_back({cell.begin, static_cast<std::uint64_t>(std::min<Int>(cell.begin + length, UINT64_MAX))});
        }
    }
    return IntervalSet(std::move(covered));
}

} // namespace jcl::access
