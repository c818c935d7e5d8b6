// The times here are the simulator's, so they are exact and say nothing of this machine.

#include <tests/plan/SimulatedReduction.h>
#include <tests/plan/Simulator.h>

#include <gmock/gmock.h>

namespace jcl::plan {
namespace {

class ReductionRig : public Simulator {
public:
    ReductionRig(std::vector<Device> all, std::uint64_t count, double jitter = 0.05)
        : Simulator(std::move(all), 1, jitter), elements(count) {
        await(write(_data, 0, Bytes(elements, 2)));
    }

    /// Returns the seconds that it took.
    double pass(const Balancing& policy = {}) {
        const double start = now;
        outcome = await(reduce(_data, {0, elements}, _object, policy));
        const TaskId task = read(_object, {0, SimulatedReduction::slots});
        await(task);
        EXPECT_THAT(results[task], testing::Each(static_cast<std::uint8_t>(3 * elements / SimulatedReduction::slots)));
        return now - start;
    }

    /// The devices forget their copies.
    void reclaim() { await(read(_data, {0, elements}, HostAccess::Kind::Reclaim)); }

    const std::uint64_t elements;
    Outcome outcome;

private:
    BufferId _data = addBuffer(elements);
    BufferId _object = addBuffer(SimulatedReduction::slots);
};

TEST(Reducing, TheDefaultIsAsGoodAsFixedChunksAtTheirBestSize) {
    constexpr std::uint64_t elements = 8'000'008;
    const auto secondsWith = [](const Balancing& policy) { // a GPU that waits for its data, and a CPU that does not
        ReductionRig rig({{.secondsPerStep = 1e-9,
                           .bytesPerSecond = 8e7,
                           .type = DeviceType::Gpu,
                           .computeUnits = 8,
                           .secondsPerLaunch = 5e-5,
                           .worker = "far"},
                          {.secondsPerStep = 4e-8,
                           .inPlace = true,
                           .type = DeviceType::Cpu,
                           .computeUnits = 8,
                           .secondsPerLaunch = 1e-4}},
                         elements);
        rig.pass(policy);
        rig.reclaim();

        return rig.pass(policy);
    };
    const double adaptive = secondsWith({});
    EXPECT_LT(adaptive, elements / (8e7 + 2.5e7) / 0.95);
    for (const std::uint64_t parts : {16, 64, 256, 1024}) {
        EXPECT_LT(adaptive, secondsWith({Balancing::Kind::Chunks, {}, elements / parts})) << parts;
        EXPECT_LT(adaptive, secondsWith({Balancing::Kind::Nonuniform, {}, elements / parts, 8})) << parts;
    }
}

TEST(Reducing, IterationsSettleAndThenMoveOnlyRowsAlongATree) {
    ReductionRig rig(std::vector<Simulator::Device>(8, {.secondsPerStep = 1e-5}), 80008);
    for (int iteration = 0; iteration < 3; ++iteration)
        rig.pass();
    for (int iteration = 0; iteration < 10; ++iteration) {
        rig.pass();
        std::vector<std::uint64_t> rowsIn;
        rowsIn.reserve(rig.devices.size());
        for (const DeviceStats& stats : rig.outcome.deviceStats)
            rowsIn.push_back(stats.bytesIn / SimulatedReduction::slots);
        EXPECT_THAT(rowsIn, testing::ElementsAre(3, 0, 1, 0, 2, 0, 1, 0));
    }
}

TEST(Reducing, ADeviceThatStallsHoldsUpNeitherItsChunkNorItsEarlierResults) {
    ReductionRig rig({{.secondsPerStep = 1e-6}, {.secondsPerStep = 1e-3}}, 400008);
    rig.difficulty = [&](std::uint64_t /*step*/) {
        if (rig.totalOf(1).chunks >= 1)
            rig.devices[1].secondsPerStep = 10;
        return 1;
    };
    EXPECT_LT(rig.pass(), 0.5);
    EXPECT_GT(rig.outcome.deviceStats[1].items, 0U);
    rig.settle();
    EXPECT_GT(rig.now, 10); // so it did stall
}

TEST(Reducing, ASmallAndErraticDeviceCostsAnIterationLittle) {
    const auto secondsOn = [](std::vector<Simulator::Device> devices) {
        ReductionRig rig(std::move(devices), 400008, 0);
        std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat
        double seconds = 0;
        for (int iteration = 0; iteration < 60; ++iteration) {
            if (rig.devices.size() > 1)
                rig.devices[1].secondsPerStep = std::uniform_real_distribution(3e-7, 9e-7)(random);
            const double taken = rig.pass();
            seconds += iteration >= 10 ? taken : 0;
        }
        return seconds;
    };
    const Simulator::Device gpu{.secondsPerStep = 3e-8, .type = DeviceType::Gpu};
    EXPECT_LT(secondsOn({gpu, {.secondsPerStep = 6e-7, .inPlace = true}}), 1.01 * secondsOn({gpu}));
}

} // namespace
} // namespace jcl::plan
