#include <tests/differential/Draft.h>

namespace jcl::differential {
namespace {

Region anyRegion(Draft& draft) {
    Random& random = draft.random;
    const std::size_t memory = draft.memoryFor(1);
    const std::size_t all = draft.memory(memory).bytes.size();
    const std::size_t bytes = random.among(
        {random.between(1, 16), random.between(1, 4096), random.between(1, all), draft.sizeNearThreshold(), all});
    return draft.regionIn(memory, std::min(bytes, all), random.among({1, 4, 4, 128}));
}

void addFill(Draft& draft, const Region& to) {
    std::size_t pattern = draft.random.among({1, 2, 4, 16, 128});
    while (to.bytes.begin % pattern != 0 || to.bytes.size() % pattern != 0)
        pattern /= 2;
    draft.add(Fill{to, pattern, draft.random.word()});
}

/// Gives a value to all of the region, in one of three ways.
void overwrite(Draft& draft, const Region& to) {
    const std::size_t way = draft.random.below(4);
    if (way == 0)
        addFill(draft, to);
    else if (way == 1)
        draft.add(Map{to, Map::Purpose::Invalidate, {}, {0, to.bytes.size()}, draft.random.word()});
    else
        draft.add(Write{to, draft.random.word()});
    draft.markDefined(to);
}

void addMap(Draft& draft, const Region& region) {
    Random& random = draft.random;
    Map map{region, static_cast<Map::Purpose>(random.below(3)), draft.definedIn(region), {}, random.word()};
    if (map.purpose != Map::Purpose::Read) {
        map.changed.begin = random.below(region.bytes.size());
        map.changed.end = random.between(map.changed.begin, region.bytes.size());
    }
    draft.add(map);
    draft.markDefined({region.memory, {region.bytes.begin + map.changed.begin, region.bytes.begin + map.changed.end}});
}

void addCopy(Draft& draft, const Region& from) {
    const std::size_t memory = draft.memoryFor(from.bytes.size());
    const Region to = draft.regionIn(memory, from.bytes.size(), draft.random.among({1, 4}));
    if (draft.overlap(from, to))
        return;
    define(draft, from);
    draft.add(Copy{from, to});
    draft.markDefined(to);
}

/// The rectangle lies within the region.
void addRectangle(Draft& draft, const Region& region) {
    Random& random = draft.random;
    const std::size_t slices = random.between(1, 3);
    const std::size_t rowsInSlice = random.between(1, 12);
    const std::size_t rowPitch = region.bytes.size() / (slices * rowsInSlice + 1);
    if (rowPitch == 0)
        return;
    const std::size_t slicePitch = rowPitch * rowsInSlice;
    const std::size_t begin = region.bytes.begin;
    const Triple origin{begin % rowPitch, begin % slicePitch / rowPitch, begin / slicePitch};
    const Triple size{random.between(1, rowPitch - origin[0]), random.between(1, rowsInSlice - origin[1]), slices};
    define(draft, region);
    draft.add(Rectangle{region.memory, origin, size, rowPitch, slicePitch, random.oneIn(2), random.word()});
}

} // namespace

void define(Draft& draft, const Region& region) {
    std::vector<Span> defined = draft.definedIn(region);
    defined.push_back({region.bytes.size(), region.bytes.size()});
    std::size_t from = 0;
    for (const Span next : defined) {
        if (from < next.begin)
            overwrite(draft, {region.memory, {region.bytes.begin + from, region.bytes.begin + next.begin}});
        from = next.end;
    }
}

void addTransfer(Draft& draft) {
    const Region region = anyRegion(draft);
    const std::size_t kind = draft.random.below(10);
    if (kind < 2)
        draft.add(Read{region, draft.definedIn(region)});
    else if (kind < 5)
        overwrite(draft, region);
    else if (kind < 7)
        addMap(draft, region);
    else if (kind < 9)
        addCopy(draft, region);
    else
        addRectangle(draft, region);
}

} // namespace jcl::differential
