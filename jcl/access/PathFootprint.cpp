#include <jcl/access/PathFootprint.h>

namespace jcl::access {
namespace {

/// An offset as a place in a first row, which repeats in more rows.
struct Rows {
    Affine place;
    Int pitch = 0;
    Int count = 1;
};

/// Sees the terms as the number of a row. None unless the rows lie apart, and all within the bounds.
std::optional<Rows> asRows(const Path& path, const Affine& place, const Affine& terms, Int span, Bounds within) {
    constexpr Int leastPitch = 256; // narrower rows cost more to keep track of than to move
    const Int pitch = terms.divisor();
    const Bounds starts = path.points().closely(terms);
    const Affine first = place - terms + starts.least;
    const Bounds places = path.points().closely(first);
    if (pitch <= span || pitch < leastPitch || starts.empty() ||
        !within.contains({places.least, places.most + (starts.most - starts.least)}))
        return std::nullopt;
    return Rows{first, pitch, ((starts.most - starts.least) / pitch) + 1};
}

/// A variable whose factor exceeds the span of all the steps selects a row, as in a column or a structure of arrays.
/// Variables that would leave many rows unused between theirs get a path for each of their values, if those are few.
Rows inRows(Path& path, Affine place, Bounds within) {
    constexpr Int fewRows = 8;
    const auto [stride, divisor] = path.slopeOf(place);
    const Bounds steps = path.points().boundsOf(path.step());
    const Int span = magnitudeOf(stride) * (steps.most - steps.least) / divisor;
    const auto valuesOf = [&](const Affine::Term& term) {
        return path.points().boundsOf(term.variable).most - path.points().boundsOf(term.variable).least + 1;
    };
    Affine terms;
    std::ranges::copy_if(place.terms, std::back_inserter(terms.terms), [&](const Affine::Term& term) {
        return span != 0 && term.variable != path.step() && magnitudeOf(term.factor) > span && valuesOf(term) > 1;
    });
    for (Int pathsLeft = 64; !terms.isConstant() && !path.isDead();) {
        double used = 1;
        for (const Affine::Term& term : terms.terms)
            used *= static_cast<double>(valuesOf(term));
        const Affine::Term fewest = *std::ranges::min_element(terms.terms, {}, valuesOf);
        const std::optional<Rows> rows = asRows(path, place, terms, span, within);
        if (valuesOf(fewest) > pathsLeft || (rows && rows->count > fewRows && static_cast<double>(rows->count) <= used))
            return rows.value_or(Rows{place});
        pathsLeft /= valuesOf(fewest);
        const Affine term = fewest.factor * Affine::of(fewest.variable);
        place = place - term + (fewest.factor * path.enumerate(fewest.variable));
        terms = terms - term;
    }
    return {place};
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
    const auto [place, pitch, rows] = inRows(path, anywhere, {view.begin, Int{view.end} - access.size});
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
    band.pitch = static_cast<std::uint64_t>(pitch);
    band.rows = static_cast<std::uint64_t>(rows);
    PathFootprint footprint{band, &access, path.originOf(anywhere)};
    const Int aligned = std::min<Int>(access.alignment, access.size);
    footprint.misaligned = anywhere.divisor() % aligned != 0 || anywhere.constant % aligned != 0;
    if (exact && stride == place.factorOf(path.step()))
        addLattice(path, anywhere, footprint);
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
    constexpr Int mostRows = 1 << 16;
    std::vector<Interval> covered;
    for (auto& [lattice, pieces] : cells) {
        for (const Interval cell : IntervalSet(std::move(pieces))) {
            Int length = cell.size();
            std::pair<Int, Int> rows{0, 1}; // of the first factor that leaves gaps
            for (const auto& [factor, count] : lattice) {
                if (factor <= length && rows.second == 1)
                    length += factor * (count - 1);
                else if (rows.second == 1 || factor == rows.first * rows.second)
                    rows = {rows.second == 1 ? factor : rows.first, rows.second * count};
            }
            for (Int row = 0; row < std::min(rows.second, mostRows); ++row) {
                const Int first = cell.begin + (row * rows.first);
                covered.push_back({static_cast<std::uint64_t>(std::min<Int>(first, UINT64_MAX)),
                                   static_cast<std::uint64_t>(std::min<Int>(first + length, UINT64_MAX))});
            }
        }
    }
    return IntervalSet(std::move(covered));
}

} // namespace jcl::access
