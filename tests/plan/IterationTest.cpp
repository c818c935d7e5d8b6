// Data that stays on the devices. The times here are the simulator's.

#include <tests/plan/Simulator.h>

#include <gmock/gmock.h>

namespace jcl::plan {
namespace {

using Shape = test::ModelJob::Shape;

/// A stencil between two buffers, whose steps are submitted ahead.
class Stencil : public Simulator {
public:
    static constexpr std::uint64_t size = 40000;
    static constexpr std::uint64_t halo = 16;

    explicit Stencil(std::vector<Device> all, double jitter = 0.02, bool recovers = false)
        : Simulator(std::move(all), 1, jitter, recovers) {
        write(job.from, 0, Bytes(size, 1));
        settle();
    }

    /// Returns what all the devices did in so many steps.
    DeviceStats advance(int count) {
        const double start = now;
        std::vector<TaskId> tasks;
        for (int i = 0; i < count; ++i, std::swap(job.from, job.to))
            tasks.push_back(submit(job));
        DeviceStats sum;
        for (const TaskId task : tasks) {
            EXPECT_EQ(await(task).failure, nullptr);
            last = await(task).deviceStats;
            std::ranges::for_each(last, [&](const DeviceStats& stats) { sum.add(stats); });
        }
        secondsPerStep = (now - start) / count;
        return sum;
    }

    Job job{addBuffer(size), addBuffer(size), {0, size}, AccessMode::Overwrite, halo, {}, 8};
    std::vector<DeviceStats> last;
    double secondsPerStep = 0;
};

TEST(Iteration, SpreadsOverTheSurvivorsOfALossAndThenOverANewcomer) {
    const Simulator::Device device{.secondsPerStep = 4e-7, .bytesPerSecond = 9e5};
    Stencil stencil(std::vector(4, device), 0.02, true);
    const auto settledSeconds = [&] {
        stencil.advance(300);
        stencil.advance(200); // with a checkpoint or two
        return stencil.secondsPerStep;
    };
    const double onFour = settledSeconds();
    stencil.kill({0}, 0);
    EXPECT_NEAR(settledSeconds() / onFour, 4.0 / 3, 0.05);
    stencil.join(device);
    EXPECT_NEAR(settledSeconds() / onFour, 1, 0.05);
}

TEST(Iteration, MovesOnlyHalosAndNoneThroughTheClient) {
    for (const auto& [shape, borders] : {std::pair(Shape::Slice, 3), {Shape::Wrap, 4}, {Shape::Planes, 8}}) {
        Stencil stencil(std::vector<Simulator::Device>(4, {4e-7}));
        stencil.job.shape = shape;
        stencil.job.steps.end /= shape == Shape::Planes ? 2 : 1;
        stencil.advance(100);
        const DeviceStats moved = stencil.advance(200);
        EXPECT_EQ(moved.bytesIn, Stencil::halo * 2 * borders * 200);
        EXPECT_EQ(moved.bytesFromClient + moved.bytesToClient + moved.bytesRepartitioned, 0U);
    }
}

TEST(Iteration, OverAllOfItsInputLoadsEveryLinkAlike) {
    Stencil stencil(std::vector<Simulator::Device>(8));
    stencil.job.shape = Shape::Whole;
    stencil.job.balancing = {Balancing::Kind::Even};
    stencil.advance(4);
    for (const DeviceStats& stats : stencil.last)
        EXPECT_EQ(stats.bytesOut, Stencil::size / 8 * 7);
}

TEST(Iteration, KeepsItsPartitionForJobsOnPartsOfItsData) {
    Stencil stencil(std::vector<Simulator::Device>(4, {4e-7}));
    const auto bytesOfRounds = [&](int rounds) {
        const auto sum = [&] {
            return stencil.totalOf(0).bytesIn + stencil.totalOf(1).bytesIn + stencil.totalOf(2).bytesIn +
                   stencil.totalOf(3).bytesIn;
        };
        const std::uint64_t before = sum();
        for (int round = 0; round < rounds; ++round) {
            stencil.advance(1);
            for (const Interval part : {Interval{0, 20000}, {20000, 40000}, {4000, 36000}, {39000, 39200}})
                stencil.submit({stencil.job.from, stencil.job.from, part, AccessMode::InOut, 0, {}, 8});
        }
        stencil.settle();
        return sum() - before;
    };
    bytesOfRounds(100);
    EXPECT_EQ(bytesOfRounds(100), Stencil::halo * 6 * 100);
}

TEST(Iteration, KeepsMeasuredProportionsThroughNoise) {
    Stencil stencil({{4e-7}, {8e-7}}, 0.3);
    stencil.job.balancing = {Balancing::Kind::Proportional};
    stencil.advance(200);
    EXPECT_LT(stencil.advance(500).bytesRepartitioned, Stencil::size / 10);
    EXPECT_NEAR(static_cast<double>(stencil.last[1].items) / Stencil::size, 1.0 / 3, 0.04);
}

TEST(Iteration, WithANewBufferEachStepFitsWhereTwoDo) {
    Stencil stencil(std::vector<Simulator::Device>(2, {.memory = 56000}));
    stencil.job.balancing = {Balancing::Kind::Even};
    for (int step = 0; step < 8; ++step) {
        stencil.advance(1);
        stencil.apply(DropBuffer{std::exchange(stencil.job.to, stencil.addBuffer(Stencil::size))});
    }
    EXPECT_EQ(stencil.totalOf(0).bytesToClient, 0U);
}

TEST(Windows, ThatGrowKeepWhatACancelledJobDidNotWrite) {
    Simulator grid({{}}, 1);
    const BufferId data = grid.addBuffer(4000);
    const Balancing even{Balancing::Kind::Even};
    grid.await(grid.submit({data, data, {0, 1000}, AccessMode::InOut, 0, even}));
    const TaskId slow = grid.submit({data, data, {900, 964}, AccessMode::InOut, 0, even});
    grid.submit({data, grid.addBuffer(4000), {0, 2000}, AccessMode::Overwrite, 0, even});
    grid.apply(CancelJob{slow});
    grid.settle();
    EXPECT_EQ(grid.await(grid.read(data, {0, 900})).failure, nullptr);
    EXPECT_NE(grid.await(grid.read(data, {900, 901})).failure, nullptr);
}

TEST(Iteration, HidesItsHalosBehindItsInterior) {
    Stencil stencil(std::vector<Simulator::Device>(4, {.secondsPerStep = 4e-7, .roundTrip = 0.002}), 0);
    stencil.job.balancing = {Balancing::Kind::Even};
    stencil.advance(10);
    stencil.advance(300);
    EXPECT_LT(stencil.secondsPerStep, 1.02 * 4e-7 * Stencil::size / 4);
}

TEST(Iteration, KeepsItsPartitionThroughNoise) {
    Stencil stencil(std::vector<Simulator::Device>(4, {4e-7}), 0.3);
    stencil.advance(200);
    EXPECT_LT(stencil.advance(1000).bytesRepartitioned, Stencil::size / 10);
}

TEST(Iteration, FollowsADeviceThatSlowsIfThatPaysForTheMove) {
    const auto shareAfterSlowing = [](double bytesPerSecond) {
        Stencil stencil({{4e-7, bytesPerSecond}, {4e-7, bytesPerSecond}});
        constexpr std::uint64_t large = 1 << 20;
        for (const std::uint64_t device : {0, 1}) { // shows the speed of each link
            const BufferId buffer = stencil.addBuffer(large);
            stencil.write(buffer, 0, Simulator::Bytes(large, 1));
            stencil.await(stencil.copy({{buffer, {0, large}, stencil.addBuffer(large), 0, DeviceId{device}}}));
        }
        stencil.job.balancing = {Balancing::Kind::Even};
        stencil.advance(200);
        stencil.job.balancing = {};
        stencil.devices[1].secondsPerStep *= 4;
        const DeviceStats moved = stencil.advance(60);
        EXPECT_EQ(moved.bytesFromClient, 0U);
        EXPECT_LE(moved.bytesIn - moved.bytesRepartitioned, Stencil::halo * 2 * 60);
        return static_cast<double>(stencil.last[1].items) / Stencil::size;
    };
    EXPECT_NEAR(shareAfterSlowing(1e9), 0.2, 0.03);
    EXPECT_EQ(shareAfterSlowing(1e3), 0.5);
}

TEST(Iteration, GoesThroughTheClientOnlyWhereNeitherDeviceCanCallTheOther) {
    Stencil stencil({{}, {.takesCalls = false}, {.takesCalls = false}});
    stencil.job.balancing = {Balancing::Kind::Even};
    stencil.advance(3);
    EXPECT_EQ(stencil.last[0].bytesIn, Stencil::halo);
    EXPECT_EQ(stencil.last[0].bytesFromClient, 0U);
    EXPECT_EQ(stencil.last[2].bytesFromClient, Stencil::halo);
}

TEST(Iteration, KeepsDataThatFitsOnlyAllTheDevicesTogether) {
    Stencil stencil({{.secondsPerStep = 1e-7, .bytesPerSecond = 1e6, .memory = 36000},
                     {.secondsPerStep = 4e-7, .bytesPerSecond = 1e6, .memory = 36000},
                     {.secondsPerStep = 4e-7, .bytesPerSecond = 1e6, .memory = 36000}});
    stencil.advance(100);
    EXPECT_EQ(stencil.advance(10).bytesIn, Stencil::halo * 4 * 10);
    EXPECT_GT(stencil.last[0].items, 6 * stencil.last[1].items / 5); // as much as it can hold
}

TEST(Streaming, MovesEachByteOnceForDataFarLargerThanTheDevices) {
    Stencil stencil(std::vector<Simulator::Device>(2, {.memory = 4000}));
    stencil.job.halo = 0;
    stencil.advance(1);
    stencil.await(stencil.read(stencil.job.from, {0, Stencil::size}));
    EXPECT_EQ(stencil.totalOf(0).bytesIn + stencil.totalOf(1).bytesIn, Stencil::size);
    EXPECT_EQ(stencil.totalOf(0).bytesOut + stencil.totalOf(1).bytesOut, Stencil::size);
}

/// The seconds for a copy of one buffer to each of so many devices, and the bytes that the client sends.
std::pair<double, std::uint64_t> broadcast(std::size_t devices, std::uint64_t size) {
    Simulator grid(std::vector<Simulator::Device>(devices, {.bytesPerSecond = 1e8}), 1);
    const BufferId source = grid.addBuffer(size);
    grid.write(source, 0, Simulator::Bytes(size, 1));
    grid.await(grid.copy({{source, {0, size}, grid.addBuffer(size), 0, DeviceId()}})); // only one link gets timed
    grid.write(source, 0, Simulator::Bytes(size, 2));
    std::vector<CopyBuffers::Piece> pieces;
    for (DeviceId device; device.value < devices; ++device.value)
        pieces.push_back({source, {0, size}, grid.addBuffer(size), 0, device});
    grid.settle();
    const double start = grid.now;
    std::uint64_t sent = 0;
    for (const DeviceStats& stats : grid.await(grid.copy(pieces)).deviceStats)
        sent += stats.bytesFromClient;
    return {grid.now - start, sent};
}

TEST(Broadcast, OfMuchIsAPipeline) {
    constexpr std::uint64_t size = 16 << 20;
    const auto [seconds, sent] = broadcast(6, size);
    EXPECT_EQ(sent, size);
    EXPECT_LT(seconds, 1.2 * broadcast(1, size).first);
}

TEST(Broadcast, ReachesADeviceOfTheClientsMachineWithoutTheNetwork) {
    constexpr std::uint64_t size = 4 << 20;
    Simulator grid({{.bytesPerSecond = 1e7, .isRemote = true}, {}}, 1);
    const BufferId source = grid.addBuffer(size);
    for (const std::uint8_t value : {1, 2}) { // the devices have connected by the second time
        grid.write(source, 0, Simulator::Bytes(size, value));
        const TaskId copy = grid.copy({{source, {0, size}, grid.addBuffer(size), 0, DeviceId{0}},
                                       {source, {0, size}, grid.addBuffer(size), 0, DeviceId{1}}});
        EXPECT_EQ(grid.await(copy).deviceStats[1].bytesFromClient, size);
    }
}

TEST(Broadcast, OfLittleIsATree) {
    constexpr std::uint64_t size = 200 << 10;
    const auto [seconds, sent] = broadcast(64, size);
    EXPECT_EQ(sent, size);
    EXPECT_LT(seconds, 12 * broadcast(1, size).first);
}

} // namespace
} // namespace jcl::plan
