// The times here are the simulator's, so they are exact and say nothing of this machine.

#include <jcl/plan/geometry/Partition.h>
#include <jcl/plan/policy/ChunkScheduler.h>
#include <tests/plan/Simulator.h>

#include <gmock/gmock.h>

#include <cmath>

namespace jcl::plan {
namespace {

constexpr std::uint64_t steps = 40000;

class Rig : public Simulator {
public:
    Rig(std::initializer_list<Device> all) : Simulator(all, 1, 0.02) {}

    const Outcome& run() {
        const double start = now;
        const Outcome& outcome = await(submit(job));
        EXPECT_EQ(outcome.failure, nullptr);
        seconds = now - start;
        return outcome;
    }

    [[nodiscard]] double shareOf(std::size_t device) {
        return static_cast<double>(run().deviceStats[device].items) / steps;
    }

    Job job{addBuffer(steps), addBuffer(steps), {0, steps}, AccessMode::Overwrite, 0, {}, 8};
    double seconds = 0;
};

TEST(Adaptive, KeepsUnequalDevicesBusyOnUnevenWorkFromTheFirstRun) {
    Rig rig{{8e-5}, {4e-5}, {2e-5}, {1e-5}};
    rig.difficulty = [](std::uint64_t step) {
        return 1 - (0.95 * std::cos(2 * M_PI * static_cast<double>(step) / steps));
    };
    constexpr double ideal = steps * 8e-5 / 15;
    rig.run();
    EXPECT_GT(ideal / rig.seconds, 0.96);
    for (int run = 1; run < 25; ++run)
        rig.run();
    EXPECT_GT(25 * ideal / rig.now, 0.95);
}

TEST(TimeAlone, IsPredictedForUnevenWorkThatWasSplit) {
    const Simulator::Device twin{.secondsPerStep = 1e-5, .model = "the model"};
    Rig alone{twin};
    Rig both{twin, twin};
    alone.difficulty = both.difficulty = [](std::uint64_t step) { return step < steps / 4 ? 8 : 0.1; };
    alone.run();
    for (const DeviceStats& stats : both.run().deviceStats) {
        EXPECT_GT(stats.items, 0U);
        EXPECT_NEAR(stats.aloneSeconds / alone.seconds, 1, 0.03);
    }
}

TEST(TimeAlone, CountsNoTimeTwiceWhenJobsOverlapAndAreReportedTogether) {
    const Simulator::Device twin{.secondsPerStep = 0.01 / steps, .inPlace = true, .model = "the model"};
    Rig rig{twin, twin};
    rig.run();
    std::vector<TaskId> jobs;
    for (const double first : {1, 1, 1, 0, 0, 0}) {
        Simulator::Job job{rig.addBuffer(steps), rig.addBuffer(steps), {0, steps}, AccessMode::Overwrite};
        job.balancing = {.kind = Balancing::Kind::Proportional, .speeds = {first, 1 - first}};
        jobs.push_back(rig.submit(job));
    }
    rig.suspend(0.032);
    double predicted = 0;
    for (const TaskId job : jobs)
        predicted += rig.await(job).deviceStats[0].aloneSeconds;
    EXPECT_NEAR(predicted, 0.06, 0.003);
}

TEST(TimeAlone, CountsTheMessagesOfAJobThatIsWaitedFor) {
    Rig rig{{.secondsPerStep = 1e-9, .roundTrip = 0.001, .model = "the model"},
            {.secondsPerStep = 1e-9, .roundTrip = 0.01, .isRemote = true, .model = "the model"}};
    rig.job.whole = true;
    rig.run();
    const std::vector<DeviceStats> stats = rig.run().deviceStats;
    EXPECT_NEAR(stats[0].aloneSeconds / rig.seconds, 1, 0.03);
    EXPECT_NEAR(stats[1].aloneSeconds - stats[0].aloneSeconds, 0.009, 0.001);
}

TEST(Adaptive, StartsAJobWithoutItsFootprintsAndSplitsWhatIsLeftWhenTheyCome) {
    constexpr double alone = steps * 1e-4;
    const auto secondsWith = [](double footprintsAfter) {
        Rig rig{{1e-4}, {1e-4}, {1e-4}, {1e-4}};
        rig.job.footprintsAfter = footprintsAfter;
        rig.run();
        return rig.seconds;
    };
    EXPECT_NEAR(secondsWith(1), 1 + ((alone - 1) / 4), 0.08);
    EXPECT_NEAR(secondsWith(60), alone, 0.08);
}

TEST(Adaptive, LosesLittleToADeviceThatIsFarSlower) {
    for (const double fast : {1e-7, 1e-6, 1e-5}) {
        for (const double ratio : {100.0, 10000.0}) {
            Rig alone{{fast}};
            Rig joined{{fast * ratio}, {fast}};
            for (int run = 0; run < 20; ++run) {
                alone.run();
                joined.run();
                EXPECT_LT(joined.seconds, (1.05 * alone.seconds) + (run == 0 ? 0.001 : 0))
                    << fast << ' ' << ratio << ' ' << run;
            }
        }
    }
}

TEST(Adaptive, IsNotHeldUpByASlowDeviceThatWasTimedOnEasyWork) {
    const auto hardInTheMiddle = [](std::uint64_t step) {
        return step > steps / 4 && step < 3 * steps / 4 ? 1 : 0.002;
    };
    Rig alone{{2e-5}};
    Rig joined{{2e-5}, {2e-2}};
    alone.difficulty = joined.difficulty = hardInTheMiddle;
    for (int run = 0; run < 8; ++run) {
        alone.run();
        joined.run();
        EXPECT_LT(joined.seconds, 1.05 * alone.seconds) << run;
    }
}

TEST(Adaptive, FollowsADeviceThatSlowsAndRecovers) {
    Rig rig{{2e-7}, {2e-7}};
    const auto settled = [&] {
        for (int run = 0; run < 20; ++run)
            rig.run();
        return rig.shareOf(1);
    };
    EXPECT_NEAR(settled(), 0.5, 0.04);
    rig.devices[1].secondsPerStep = 8e-7;
    EXPECT_NEAR(settled(), 0.2, 0.04);
    rig.devices[1].secondsPerStep = 2e-7;
    EXPECT_NEAR(settled(), 0.5, 0.04);
}

TEST(Adaptive, TakesBackADeviceThatItHadLeftOut) {
    Rig rig{{1e-5}, {1e-2}};
    rig.run();
    EXPECT_EQ(rig.shareOf(1), 0);
    rig.devices[1].secondsPerStep = 1e-5;
    while (rig.now < 60)
        rig.run();
    EXPECT_NEAR(rig.shareOf(1), 0.5, 0.05);
}

TEST(Adaptive, LeavesOutAFastDeviceThatIsTooFarAway) {
    Rig rig{{.secondsPerStep = 1e-7, .inPlace = true}, {.secondsPerStep = 1e-8, .roundTrip = 0.05}};
    for (int run = 0; run < 100; ++run)
        rig.run();
    EXPECT_EQ(rig.run().deviceStats[1].leftOut, "it would only slow the job");
}

TEST(Adaptive, KeepsASlowCpuOutOfTheWayOfAGpuThatWaitsForItsData) {
    const auto cpuShare = [](DeviceType type) {
        Rig rig{{.secondsPerStep = 1e-11, .roundTrip = 0, .type = type},
                {.secondsPerStep = 8e-9, .roundTrip = 0, .inPlace = true, .type = DeviceType::Cpu}};
        constexpr std::uint64_t size = 4 << 20;
        rig.job = {rig.addBuffer(size), rig.addBuffer(size), {0, size}, AccessMode::Overwrite, 0, {}, 8};
        double share = 0;
        for (int run = 0; run < 3; ++run) {
            rig.write(rig.job.from, 0, Simulator::Bytes(size));
            share = static_cast<double>(rig.run().deviceStats[1].items) / size;
            rig.await(rig.read(rig.job.to, {0, size}));
        }
        return share;
    };
    EXPECT_GT(cpuShare(DeviceType::Other), 0.09);
    EXPECT_EQ(cpuShare(DeviceType::Gpu), 0);
}

TEST(Adaptive, MovesNothingForARepeatedShortJob) {
    Rig rig{{2e-7}, {4e-7}};
    rig.job.mode = AccessMode::InOut;
    for (int run = 0; run < 30; ++run)
        rig.run();
    for (const DeviceStats& stats : rig.run().deviceStats) {
        EXPECT_EQ(stats.chunks, 1U);
        EXPECT_EQ(stats.bytesIn + stats.bytesOut, 0U);
    }
}

TEST(Adaptive, DoesWithoutADeviceThatRefusesMemory) {
    Rig rig{{.refusesMemory = true}, {}};
    for (int run = 0; run < 3; ++run)
        EXPECT_EQ(rig.shareOf(1), 1);
}

TEST(Adaptive, QueuesNoSecondLongChunkWhileAnotherDeviceBuilds) {
    const Tuning tuning;
    const Member member{};
    ChunkScheduler scheduler(tuning, 4, {}, false, {});
    scheduler.join({.device = {0}, .maxUnits = 4, .member = &member}, 1.5, {});
    EXPECT_TRUE(scheduler.next(0, true));
    EXPECT_FALSE(scheduler.next(0, true));
    EXPECT_TRUE(scheduler.next(0, false));
}

TEST(Adaptive, ExpectsWorkThatProvedHardToBeHardForADeviceThatJoinsLate) {
    const Tuning tuning;
    const Member member{};
    ChunkScheduler scheduler(tuning, 4, {}, false, {});
    scheduler.join({.device = {0}, .maxUnits = 4, .member = &member}, 0.25, {});
    const auto first = scheduler.next(0, true).value();
    scheduler.finished({0}, first.span, 1, 1, 0);
    ASSERT_TRUE(scheduler.next(1, true));
    EXPECT_EQ(scheduler.secondsPending(1.25), 0.75);

    scheduler.join({.device = {1}, .maxUnits = 4, .member = &member}, 0.25, {});
    const auto late = scheduler.next(1, false).value();
    EXPECT_EQ(late.device, DeviceId{1});
    EXPECT_EQ(late.expectedSeconds, 1);
}

TEST(Windows, StayFewForManyScatteredJobs) {
    Rig rig{{}};
    for (std::uint64_t first = 0; first < steps; first += 400)
        rig.await(rig.submit({rig.job.from, rig.job.to, {first, first + 8}}));
    EXPECT_LT(rig.memory.windows(), 10U);
}

TEST(Partitions, OfFewUnitsDoNotMagnifySmallDifferences) {
    std::vector<Weight> weights;
    for (const double weight : {1.03, 1.03, 1.03, 1.03, 0.97, 0.97, 0.97, 0.97})
        weights.push_back({{weights.size()}, weight});
    const Partition parts = partitionBy(weights, 64, false);
    ASSERT_EQ(parts.size(), 8U);
    for (const Part& part : parts)
        EXPECT_EQ(part.span.size(), 8U);
}

TEST(Partitions, CoverTheRangeWhenATimeIsZeroOrUnknown) {
    constexpr double infinite = std::numeric_limits<double>::infinity();
    constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
    const std::vector<Weight> instant{{{0}, infinite}, {{1}, 5}, {{2}, infinite}};
    EXPECT_EQ(partitionBy(instant, 64, false), (Partition{{{0}, {0, 32}}, {{2}, {32, 64}}}));
    const std::vector<Weight> partly{{{0}, unknown}, {{1}, 5}};
    EXPECT_EQ(partitionBy(partly, 64, false), (Partition{{{1}, {0, 64}}}));
}

TEST(Policies, EarliestFinishGivesAllOfAJobToOneOfEqualDevices) {
    Rig rig{{1e-5}, {1e-5}};
    rig.job.balancing = {Balancing::Kind::EarliestFinish};
    for (int i = 0; i < 3; ++i) {
        const double share = rig.shareOf(0);
        EXPECT_TRUE(share == 0 || share == 1) << share;
    }
}

TEST(Policies, GiveTheSharesThatTheyName) {
    Rig rig{{3e-5}, {1e-5}};
    rig.job.balancing = {Balancing::Kind::Even};
    EXPECT_EQ(rig.shareOf(0), 0.5);
    rig.job.balancing = {Balancing::Kind::Proportional, {9, 1}};
    EXPECT_EQ(rig.shareOf(0), 0.9);
    rig.job.balancing = {Balancing::Kind::Chunks, {}, 1000};
    const Outcome& dealt = rig.run();
    EXPECT_EQ(dealt.deviceStats[0].chunks + dealt.deviceStats[1].chunks, 40U);
    EXPECT_NEAR(static_cast<double>(dealt.deviceStats[0].chunks), 10, 1);

    Rig fresh{{3e-5}, {1e-5}};
    fresh.job.balancing = {Balancing::Kind::Proportional};
    EXPECT_NEAR(fresh.shareOf(0), 0.25, 0.02);
}

} // namespace
} // namespace jcl::plan
