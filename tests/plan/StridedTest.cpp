// Sets and maps of strided bytes, against plain arrays.

#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/geometry/StridedMap.h>
#include <tests/support/Seeds.h>

#include <gtest/gtest.h>

#include <random>

namespace jcl::plan {
namespace {

constexpr std::uint64_t allBytes = 2000;
using Marks = std::vector<int>;

Strided anyStrided(std::mt19937& random) {
    const std::uint64_t pitch = std::array{20, 20, 20, 20, 33, 64}.at(random() % 6);
    const std::uint64_t begin = random() % (allBytes / 2);
    if (random() % 4 == 0)
        return {begin, begin + (random() % (allBytes / 2))};
    return {{begin, begin + 1 + (random() % pitch)}, pitch, 1 + (random() % ((allBytes - begin) / pitch))};
}

template <class Visitor> void visitBytes(const Strided& bytes, Visitor visitor) {
    for (std::uint64_t i = 0; i < bytes.size(); ++i)
        visitor(bytes.row(i / bytes.length).begin + (i % bytes.length));
}

/// How often each byte occurs in the pieces.
template <class Pieces> Marks timesIn(const Pieces& pieces) {
    Marks times(allBytes);
    for (const auto& piece : pieces)
        visitBytes(piece, [&](std::uint64_t byte) { ++times.at(byte); });
    return times;
}

TEST(StridedSet, HasEachByteOfItsPiecesOnce) {
    for (const unsigned seed : test::seeds(300)) {
        std::mt19937 random(seed);
        std::vector<Strided> pieces(random() % 6);
        std::ranges::generate(pieces, [&] { return anyStrided(random); });
        Marks expected = timesIn(pieces);
        std::ranges::replace_if(expected, [](int times) { return times > 1; }, 1);
        const StridedSet set(pieces);
        EXPECT_EQ(timesIn(set), expected) << seed;
        EXPECT_EQ(timesIn(set.flat()), expected) << seed;
        EXPECT_EQ(set.size(), std::ranges::count(expected, 1)) << seed;
    }
}

TEST(StridedMap, HoldsWhatAnArrayWould) {
    for (const unsigned seed : test::seeds(100)) {
        std::mt19937 random(seed);
        StridedMap<int> map;
        Marks expected(allBytes);
        for (int round = 0; round < 12; ++round) {
            const Strided changed = anyStrided(random);
            const auto change = [round](int& value) { value = (value + round) % 3; };
            map.update(changed, change);
            map.tidy([](int&) {});
            visitBytes(changed, [&](std::uint64_t byte) { change(expected[byte]); });

            const Strided asked = anyStrided(random);
            std::vector<Strided> pieces;
            map.visit(asked, [&](const Strided& piece, int value) {
                pieces.push_back(piece);
                visitBytes(piece, [&](std::uint64_t byte) { ASSERT_EQ(value, expected.at(byte)) << seed; });
            });
            ASSERT_EQ(timesIn(pieces), timesIn(std::array{asked})) << seed;
        }
        Marks found;
        map.visitInOrder({0, allBytes}, [&](Interval run, int value) {
            EXPECT_EQ(run.begin, found.size()) << seed;
            found.resize(run.end, value);
        });
        EXPECT_EQ(found, expected) << seed;
    }
}

TEST(StridedMap, KeepsAColumnAsOnePiece) {
    const Strided column({8, 16}, 64, 1 << 20);
    StridedMap<int> map;
    map.update(column, [](int& value) { value = 1; });
    std::vector<Strided> marked;
    map.visit(column.hull(), [&](const Strided& piece, int value) {
        if (value == 1)
            marked.push_back(piece);
    });
    EXPECT_LE(marked.size(), 3U); // the hull begins and ends within a row
    EXPECT_EQ(StridedSet(marked).size(), column.size());
}

TEST(Footprints, OfPlanesAreThoseOfEachPlane) {
    for (const unsigned seed : test::seeds(300)) {
        std::mt19937 random(seed);
        const BufferAccess all{{1},
                               allBytes - (random() % 100),
                               AccessMode::In,
                               {.kind = AccessPattern::Kind::Slice,
                                .stride = 2,
                                .haloBefore = random() % 50,
                                .haloAfter = random() % 50,
                                .planes = 1 + (random() % 60),
                                .planeStride = 40}};
        const std::uint64_t first = random() % 20;
        const Interval steps{first, first + 1 + (random() % (20 - first))};
        Marks expected(allBytes);
        for (std::uint64_t plane = 0; plane < all.pattern.planes; ++plane) {
            const auto at = [&](std::uint64_t step) { return std::min((40 * plane) + (2 * step), all.bufferBytes); };
            for (std::uint64_t byte = at(steps.begin) - std::min(at(steps.begin), all.pattern.haloBefore);
                 byte < std::min(at(steps.end) + all.pattern.haloAfter, all.bufferBytes); ++byte)
                expected[byte] = 1;
        }
        EXPECT_EQ(timesIn(accessedBytes(all, {.size = {20, 1, 1}}, steps)), expected) << seed;
    }
}

} // namespace
} // namespace jcl::plan
