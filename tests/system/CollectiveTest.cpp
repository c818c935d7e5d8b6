#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/support/Expect.h>

#include <cmath>
#include <random>
#include <thread>

namespace jcl::test {
namespace {

/// Three workers and this process's device, shared by the tests.
class Collectives : public testing::Test {
protected:
    static void SetUpTestSuite() {
        cluster = std::make_unique<launch::LocalCluster>();
        cluster->add({{"--memory=1G"}}); // a worker with a limit keeps copies of its own, and does not compute in place
        cluster->add({{"--memory=1G"}});
        cluster->add({{"--shared-memory=off"}});
        grid = Grid::open(cluster->options().set("workers", cluster->options().values().at("workers") + ",local"));
    }

    static void TearDownTestSuite() {
        grid = {};
        cluster.reset();
    }

    static Team teamOf(std::size_t ranks, std::size_t devices = 4) {
        std::vector<Device> chosen;
        while (chosen.size() < ranks)
            chosen.push_back(grid.devices()[chosen.size() % devices]);
        return {grid, chosen};
    }

    static inline std::unique_ptr<launch::LocalCluster> cluster;
    static inline Grid grid;
};

using Words = std::vector<std::uint32_t>;

/// A buffer for each rank, with the contents that it should have.
struct Ranks {
    Ranks(std::size_t ranks, std::size_t size) : values(ranks, Words(size)) {
        static std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat
        for (Words& words : values) {
            std::ranges::generate(words, std::ref(random));
            buffers.emplace_back(words);
        }
    }

    /// Checks every element against `expected(rank, index)`.
    template <class Expected> void expect(const char* name, Expected expected) const {
        for (std::size_t rank = 0; rank < buffers.size(); ++rank) {
            Words words(buffers[rank].size());
            std::ranges::generate(words, [&, i = std::size_t{0}]() mutable { return expected(rank, i++); });
            EXPECT_TRUE(buffers[rank].read() == words) << name << " at rank " << rank;
        }
    }

    /// Element `index` of the first so many ranks, added up.
    [[nodiscard]] std::uint32_t sum(std::size_t ranks, std::size_t index) const {
        return ranks == 0 ? 0 : sum(ranks - 1, index) + values[ranks - 1][index];
    }

    std::vector<Words> values;
    std::vector<Buffer<std::uint32_t>> buffers;
};

void tryAll(const Team& team, std::size_t block) {
    using Index = std::size_t;
    const std::size_t n = team.size();
    const Ranks small(n, block);
    const Ranks large(n, n * block);
    const Ranks few(n, block);
    const Ranks many(n, n * block);
    const Ranks one(1, block);
    const Ranks all(1, n * block);
    team.broadcast(small.buffers.back(), few.buffers);
    few.expect("broadcast", [&](Index, Index i) { return small.values.back()[i]; });
    team.scatter(large.buffers[0], few.buffers);
    few.expect("scatter", [&](Index rank, Index i) { return large.values[0][(rank * block) + i]; });
    team.gather(small.buffers, all.buffers[0], n - 1);
    all.expect("gather", [&](Index, Index i) { return small.values[i / block][i % block]; });
    team.allGather(small.buffers, many.buffers);
    many.expect("allGather", [&](Index, Index i) { return small.values[i / block][i % block]; });
    team.reduce(small.buffers, one.buffers[0], Operator::Sum, n / 2);
    one.expect("reduce", [&](Index, Index i) { return small.sum(n, i); });
    team.allReduce(large.buffers, many.buffers, Operator::Sum);
    many.expect("allReduce", [&](Index, Index i) { return large.sum(n, i); });
    team.reduceScatter(large.buffers, few.buffers, Operator::Sum);
    few.expect("reduceScatter", [&](Index rank, Index i) { return large.sum(n, (rank * block) + i); });
    team.scan(small.buffers, small.buffers, Operator::Sum);
    small.expect("scan in place", [&](Index rank, Index i) { return small.sum(rank + 1, i); });
    team.allToAll(large.buffers, large.buffers).get();
    large.expect("allToAll in place",
                 [&](Index rank, Index i) { return large.values[i / block][(rank * block) + (i % block)]; });
}

TEST_F(Collectives, HaveMpisMeaningForAnyNumberOfRanks) {
    for (const std::size_t ranks : {1, 2, 3, 4, 5, 7}) {
        for (const std::size_t block : {0, 1, 20001}) {
            SCOPED_TRACE(testing::Message() << ranks << " ranks, blocks of " << block);
            tryAll(teamOf(ranks), block);
        }
    }
}

TEST_F(Collectives, CombineByEveryOperator) {
    const auto combined = []<class T>(Operator op, T first, T second, T third) {
        const Buffer<T> result(1);
        teamOf(3, 1).reduce({Buffer<T>{first}, Buffer<T>{second}, Buffer<T>{third}}, result, op);
        return result.read().at(0);
    };
    EXPECT_EQ(combined(Operator::Sum, 0.5, 2.0, -8.0), -5.5);
    EXPECT_EQ(combined(Operator::Product, 0.5F, 3.0F, -8.0F), -12);
    EXPECT_EQ(combined(Operator::Min, NAN, 3.0F, 4.0F), 3);
    EXPECT_EQ(combined(Operator::Max, -7.0, -3.0, -4.0), -3);
    EXPECT_EQ(combined(Operator::Min, 7, -3, 4), -3);
    EXPECT_EQ(combined(Operator::Max, UINT64_MAX, 1UL, 2UL), UINT64_MAX);
    EXPECT_EQ(combined(Operator::Product, std::int8_t{-100}, std::int8_t{3}, std::int8_t{1}), -44);
}

TEST_F(Collectives, TakeRegionsOfOneBuffer) {
    const Buffer<int> data{1, 2, 3, 4, 5, 6, 0, 0, 0};
    teamOf(3).scan({{data, 0, 2}, {data, 2, 2}, {data, 4, 2}}, {{data, 7, 2}, {data, 4, 2}, {data, 1, 2}},
                   Operator::Sum);
    EXPECT_THAT(data.read(), testing::ElementsAre(1, 9, 12, 4, 4, 6, 0, 1, 2));
}

TEST_F(Collectives, AllReduceMovesTheLeastThatItCanAndNothingThroughTheClient) {
    const Team team = teamOf(3);
    const Ranks data(3, 300000);
    team.allReduce(data.buffers, data.buffers, Operator::Sum);
    const Report report = team.allReduce(data.buffers, data.buffers, Operator::Sum).get();
    for (std::size_t rank = 0; rank < 3; ++rank) {
        EXPECT_EQ(report.devices()[rank].bytesIn(), 2 * 2 * 100000 * sizeof(std::uint32_t));
        EXPECT_EQ(report.devices()[rank].bytesFromClient(), 0U);
    }
    data.expect("twice", [&](std::size_t, std::size_t i) { return 3 * data.sum(3, i); });
}

TEST_F(Collectives, OfTwoThreadsDoNotMix) {
    const std::array data{Buffer<int>{1}, Buffer<int>{1}};
    const auto redouble = [&] {
        for (int i = 0; i < 14; ++i)
            teamOf(2).allReduce(data, data, Operator::Sum);
    };
    std::jthread other(redouble);
    redouble();
    other.join();
    EXPECT_EQ(data[1].read().at(0), 1 << 28);
}

TEST_F(Collectives, ScatterInPlaceMovesTheBlocks) {
    const Buffer<int> data{1, 2, 3, 4};
    EXPECT_EQ(teamOf(2).scatter(data, {{data, 0, 2}, {data, 2, 2}}).get().devices()[1].bytesIn(), 2 * sizeof(int));
    EXPECT_THAT(data.read(), testing::ElementsAre(1, 2, 3, 4));
}

TEST_F(Collectives, NameWhatIsWrongAndChangeNothing) {
    const Team team = teamOf(2);
    const Buffer<int> two{1, 2};
    const Buffer<int> three{3, 4, 5};
    EXPECT_ERROR(team.broadcast(two, {two}), ArgumentError, "a destination for each of 2 ranks, not 1");
    EXPECT_ERROR(team.broadcast(two, {two, three}), ArgumentError, "destination 1 has 3 elements, and needs 2");
    EXPECT_ERROR(team.gather({two, two}, three), ArgumentError, "needs 4: a block of 2 for each rank");
    EXPECT_ERROR(team.allToAll({three, three}, {three, three}), ArgumentError, "source 0 has 3 elements");
    EXPECT_ERROR(team.broadcast(two, {two, Buffer<float>(2)}), ArgumentError, "another type");
    EXPECT_ERROR(team.broadcast(two, {{three, 0, 2}, {three, 1, 2}}), ArgumentError, "two destinations overlap");
    EXPECT_ERROR(team.reduce({two, two}, two, Operator::Sum, 2), ArgumentError, "no rank 2");
    const Buffer<std::byte> opaque(1);
    EXPECT_ERROR(team.reduce({opaque, opaque}, opaque, Operator::Sum), ArgumentError, "only integers");
    EXPECT_ERROR(Team(grid, {}), ArgumentError, "needs a device");
    EXPECT_ERROR(Region(two, 1, SIZE_MAX), ArgumentError, "past the end of a buffer of 2");
    EXPECT_THAT(three.read(), testing::ElementsAre(3, 4, 5));
}

} // namespace
} // namespace jcl::test
