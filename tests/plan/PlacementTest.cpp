// Jobs that run whole. The times are the simulator's.

#include <tests/plan/Arrivals.h>
#include <tests/plan/Simulator.h>

#include <gmock/gmock.h>

namespace jcl::plan {
namespace {

using Reason = Placement::Reason;

class Placing : public Simulator {
public:
    Placing(std::initializer_list<Device> all) : Simulator(all, 1, 0.02) {}

    /// On data of its own.
    Job fresh(std::uint64_t steps, std::uint64_t bytes = 0) {
        bytes = std::max(bytes, steps);
        return {.from = addBuffer(bytes), .to = addBuffer(bytes), .steps = {0, steps}, .whole = true};
    }

    std::uint64_t deviceOf(const Job& job) { return await(submit(job)).placement.device.value; }

    [[nodiscard]] std::ptrdiff_t launches() const {
        return std::ranges::count_if(
            given, [](const Instruction& one) { return std::holds_alternative<Launch>(one.operation); });
    }

    /// Has every device run the kernel.
    void teach(std::uint64_t steps) {
        for (std::size_t i = 0; i < 2 * devices.size(); ++i) {
            Job job = fresh(steps);
            job.balancing = {Balancing::Kind::RoundRobin};
            deviceOf(job);
        }
    }
};

TEST(Placement, SpreadsIndependentJobsBySpeedWithNoHistory) {
    Placing grid{{8e-5}, {4e-5}, {2e-5}, {1e-5}};
    constexpr int jobs = 300;
    for (int i = 0; i < jobs; ++i)
        grid.submit(grid.fresh(1000));
    grid.settle();
    EXPECT_LT(grid.endedAt.rbegin()->second, 1.08 * jobs * 0.08 / 15);
}

TEST(Placement, RunsTwoChainsSideBySideThoughOneWasSubmittedAfterTheOther) {
    Placing grid{{1e-5}, {1e-5}};
    grid.teach(1000);
    const double start = grid.now;
    TaskId last;
    for (const Simulator::Job& job : {grid.fresh(1000), grid.fresh(1000)}) {
        for (int i = 0; i < 90; ++i)
            last = grid.submit(job);
    }
    grid.await(last);
    EXPECT_LT(grid.now - start, 1.1 * 90 * 0.01);
}

TEST(Placement, UsesAFarDeviceBesideABusyOneOnlyForJobsThatOutweighTheirTransfers) {
    constexpr std::uint64_t bytes = 1 << 18; // 4 ms there and back
    for (const auto& [seconds, expected] : {std::pair(0.0005, 0U), {0.004, 1U}}) {
        Placing grid{{.secondsPerStep = seconds / bytes, .inPlace = true},
                     {.secondsPerStep = seconds / bytes, .bytesPerSecond = 125e6, .isRemote = true}};
        grid.teach(bytes);
        const Simulator::Job job = grid.fresh(bytes);
        grid.write(job.from, 0, Simulator::Bytes(bytes, 1));
        Simulator::Job earlier = grid.fresh(32 * bytes);
        earlier.balancing = {.kind = Balancing::Kind::Proportional, .speeds = {1, 0}};
        grid.deviceOf(earlier);
        grid.submit(earlier);
        EXPECT_EQ(grid.deviceOf(job), expected) << seconds;
    }
}

TEST(Placement, LeavesDataWhereItIsUntilAMovePays) {
    Placing grid{{.secondsPerStep = 2e-7, .bytesPerSecond = 2e6}, {.secondsPerStep = 1e-7, .bytesPerSecond = 2e6}};
    constexpr std::uint64_t size = 300'000;
    const auto start = [&](Balancing::Kind policy) {
        Simulator::Job job = grid.fresh(size);
        grid.write(job.from, 0, Simulator::Bytes(size, 1));
        job.balancing = {policy};
        grid.deviceOf(job);
        job.balancing = {};
        return job;
    };
    for (int i = 0; i < 20; ++i) // which tells the speeds of devices and links
        start(Balancing::Kind::RoundRobin);
    const Simulator::Job job = start(Balancing::Kind::RoundRobin); // on the slow one
    std::vector<std::uint64_t> places(40);
    std::ranges::generate(places, [&] { return grid.deviceOf(job); });
    EXPECT_EQ(places.front(), 0U);
    EXPECT_EQ(places[15], 1U);
    EXPECT_TRUE(std::ranges::is_sorted(places));
}

TEST(Placement, KeepsALoopsJobsTogetherUnlessOverlapRepaysWakingAnotherDevice) {
    for (const auto& [steps, devices] : {std::pair(250U, 1U), {2500U, 2U}}) { // microseconds
        constexpr Simulator::Device near{.secondsPerStep = 1e-6, .roundTrip = 1e-5, .inPlace = true};
        Placing grid{near, near};
        grid.teach(steps);
        const Simulator::Job one = grid.fresh(steps);
        const Simulator::Job other = grid.fresh(steps);
        std::set<std::uint64_t> used;
        for (int round = 0; round < 200; ++round) {
            const TaskId first = grid.submit(one);
            used = {grid.deviceOf(other), grid.await(first).placement.device.value};
        }
        EXPECT_EQ(used.size(), devices) << steps;
    }
}

TEST(Placement, ExploresADeviceThatHasBecomeFastAndLosesLittleToOneThatHasNot) {
    Placing grid{{1e-5}, {1e-4}};
    grid.teach(1000);
    const Simulator::Job job = grid.fresh(1000);
    const double start = grid.now;
    int explored = 0;
    for (int i = 0; i < 2000; ++i)
        explored += grid.await(grid.submit(job)).placement.reason == Reason::Exploring ? 1 : 0;
    EXPECT_GT(explored, 0);
    EXPECT_LT(grid.now - start, 1.06 * 2000 * 0.01);

    grid.devices[1].secondsPerStep = 2e-6;
    for (int i = 0; i < 800; ++i)
        grid.deviceOf(job);
    EXPECT_EQ(grid.deviceOf(job), 1U);
}

TEST(Placement, CountsWhatOtherClientsHaveQueued) {
    Placing grid{{1e-5}, {1.5e-5}};
    grid.teach(1000);
    EXPECT_EQ(grid.deviceOf(grid.fresh(1000)), 0U);
    grid.apply(MemberLoadChanged{{0}, {.clients = 1, .launches = 1, .busy = 1, .seconds = 0.0005}});
    EXPECT_EQ(grid.deviceOf(grid.fresh(1000)), 0U);
    grid.apply(MemberLoadChanged{{0}, {.clients = 1, .launches = 1, .busy = 1, .seconds = 0.002}});
    EXPECT_EQ(grid.await(grid.submit(grid.fresh(1000))).placement.reason, Reason::Yielding);
    grid.apply(MemberLoadChanged{{0}, {.clients = 1, .launches = 1, .busy = 1, .seconds = 5}});
    EXPECT_EQ(grid.await(grid.submit(grid.fresh(1000))).placement.reason, Reason::Soonest);
    EXPECT_EQ(grid.deviceOf(grid.fresh(1000)), 1U);
}

TEST(Placement, ReusesAShortJobsPlanUntilItsDataMovesItAgesOrItsDeviceGoes) {
    constexpr std::uint64_t steps = 100'000;
    Placing grid{{.secondsPerStep = 1e-9, .bytesPerSecond = 1e11, .roundTrip = 1e-5},
                 {.secondsPerStep = 2e-9, .bytesPerSecond = 1e11, .roundTrip = 1e-5}};
    grid.teach(steps);
    const Simulator::Job job = grid.fresh(steps);
    const auto isReused = [&] { // nothing is forecast then
        const Outcome& outcome = grid.await(grid.submit(job));
        EXPECT_EQ(outcome.failure, nullptr);
        EXPECT_EQ(outcome.deviceStats[outcome.placement.device.value].items, steps);
        return outcome.placement.forecasts.empty();
    };
    EXPECT_FALSE(isReused());
    EXPECT_TRUE(isReused());
    grid.await(grid.write(job.from, 0, Simulator::Bytes(4, 1)));
    EXPECT_TRUE(isReused());
    grid.await(grid.write(job.from, 0, Simulator::Bytes(steps, 1)));
    EXPECT_FALSE(isReused());
    EXPECT_TRUE(isReused());
    grid.suspend(1);
    EXPECT_FALSE(isReused());

    const std::uint64_t device = grid.deviceOf(job);
    grid.apply(MemberLeaving{{device}, "it was asked to"});
    EXPECT_EQ(grid.deviceOf(job), 1 - device);
}

TEST(Placement, LetsAShortJobPassLongOnesThatWait) {
    Placing grid{{1e-4}, {1e-4}};
    grid.teach(1000);
    const double start = grid.now;
    for (int i = 0; i < 20; ++i)
        grid.submit(grid.fresh(1000));
    grid.await(grid.submit(grid.fresh(20)));
    EXPECT_LT(grid.now - start, 0.12);
}

TEST(Placement, TriesTheGpuFirstForAWideKernelThatItDoesNotKnow) {
    Placing grid{{.type = DeviceType::Cpu, .computeUnits = 16}, {.type = DeviceType::Gpu, .computeUnits = 100}};
    const Placement placement = grid.await(grid.submit(grid.fresh(50'000))).placement;
    EXPECT_THAT(
        placement.explain([](DeviceId device) { return std::to_string(device.value); }),
        testing::MatchesRegex("kernel 'k' went to 1: it should end first there(\n  [01]: .* running .a guess.){2}"));
}

TEST(Placement, ThePoliciesForComparisonDoWhatTheyName) {
    Placing grid{{1e-3}, {1e-6}, {1e-6}};
    const auto placesOf = [&](Balancing::Kind policy) {
        std::vector<TaskId> tasks;
        for (int i = 0; i < 6; ++i) {
            Simulator::Job job = grid.fresh(1000);
            job.balancing = {policy};
            job.whole = false;
            tasks.push_back(grid.submit(job));
            grid.runUntil(grid.now + 0.01);
        }
        std::string places;
        for (const TaskId task : tasks) {
            const std::vector<DeviceStats>& deviceStats = grid.await(task).deviceStats;
            places += std::to_string(std::ranges::find(deviceStats, 1000U, &DeviceStats::items) - deviceStats.begin());
        }
        return places;
    };
    EXPECT_EQ(placesOf(Balancing::Kind::RoundRobin), "012012");
    EXPECT_EQ(placesOf(Balancing::Kind::ShortestQueue), "012121");
}

TEST(Placement, HalvesTheTurnaroundOfShortestQueue) {
    EXPECT_LT(2 * simulatedTurnaround(Balancing::Kind::Adaptive, 1500, 1),
              simulatedTurnaround(Balancing::Kind::ShortestQueue, 1500, 1));
}

TEST(History, LetsASecondGridStartWhereTheFirstEnded) {
    Placing first{{8e-5}, {1e-5}};
    const auto stencilOn = [](Placing& grid) {
        return Simulator::Job{grid.addBuffer(8000), grid.addBuffer(8000), {0, 8000}, AccessMode::Overwrite, 1, {}, 8};
    };
    const Simulator::Job learning = stencilOn(first);
    for (int i = 0; i < 3; ++i)
        first.await(first.submit(learning));
    const std::vector<ProgramHistory> learnt = first.takeLearnt();
    ASSERT_EQ(learnt.size(), 1U);
    EXPECT_TRUE(first.takeLearnt().empty());

    Placing second{{8e-5}, {1e-5}};
    second.apply(HistoryLoaded{learnt.front()});
    Simulator::Job job = stencilOn(second);
    job.balancing = {Balancing::Kind::Proportional};
    const Outcome& split = second.await(second.submit(job));
    EXPECT_NEAR(static_cast<double>(split.deviceStats[0].items), 8000.0 / 9, 40);
    EXPECT_EQ(second.launches(), 2); // no probe
    const Outcome& whole = second.await(second.submit(second.fresh(6000)));
    EXPECT_EQ(whole.placement.device.value, 1U);
    EXPECT_NEAR(whole.deviceStats[1].predictedSeconds, whole.deviceStats[1].busySeconds, 0.003);
}

TEST(History, GivesItsSpeedsToAKernelThatFirstRanWholeAndToADeviceThatJoinsLater) {
    constexpr Simulator::Device slow{8e-5};
    constexpr Simulator::Device fast{1e-5};
    const auto run = [](Placing& grid, bool whole) {
        Simulator::Job job = grid.fresh(8000);
        job.whole = whole;
        job.balancing = {whole ? Balancing::Kind::Adaptive : Balancing::Kind::Proportional};
        grid.given.clear();
        grid.await(grid.submit(job));
        return grid.launches();
    };
    Placing first{slow, fast};
    EXPECT_GT(run(first, false), 2); // with probes
    const ProgramHistory learnt = first.takeLearnt().front();
    for (const bool joinsLater : {false, true}) {
        Placing second{slow};
        second.apply(HistoryLoaded{learnt});
        if (!joinsLater)
            second.join(fast);
        run(second, !joinsLater);
        if (joinsLater)
            second.join(fast);
        second.settle();
        EXPECT_EQ(run(second, false), 2) << joinsLater;
    }
}

TEST(History, TellsWhetherAKernelHasSpreadBeforeTheOtherDevicesJoin) {
    for (const bool whole : {true, false}) {
        Placing first{{1e-5}, {1e-5}};
        Simulator::Job job = first.fresh(8000);
        job.whole = whole;
        first.await(first.submit(job));
        Placing second{{1e-5}};
        second.apply(HistoryLoaded{first.takeLearnt().front()});
        EXPECT_EQ(second.outlookOf(second.fresh(8000)).hasSpread, !whole);
    }
}

TEST(History, LetsALaunchOfAMillisecondSplitAndAShorterOneOnAWideDevice) {
    const auto hasProvedLong = [](double seconds, std::uint64_t cores) {
        const Simulator::Device cpu{.secondsPerStep = seconds / 1000, .type = DeviceType::Cpu, .computeUnits = cores};
        Placing first{cpu, cpu};
        first.teach(1000);
        Placing second{cpu, cpu};
        second.apply(HistoryLoaded{first.takeLearnt().front()});
        return second.outlookOf(second.fresh(1000)).hasProvedLong;
    };
    EXPECT_TRUE(hasProvedLong(0.002, 1));
    EXPECT_FALSE(hasProvedLong(0.0005, 1));
    EXPECT_TRUE(hasProvedLong(0.0005, 16));
}

TEST(History, DoesNotRankDevicesOfOneModelByTheUnevenPartsThatTheyRan) {
    constexpr Simulator::Device alike{.secondsPerStep = 1e-5, .model = "the model"};
    const auto itemsOfTheFirst = [](Placing& grid, Balancing::Kind policy) {
        grid.difficulty = [](std::uint64_t step) { return static_cast<double>(8000 - step) / 8000; };
        const Simulator::Job job{
            grid.addBuffer(8000), grid.addBuffer(8000), {0, 8000}, AccessMode::Overwrite, 0, {policy}};
        return grid.await(grid.submit(job)).deviceStats[0].items;
    };
    Placing first{alike, alike};
    itemsOfTheFirst(first, Balancing::Kind::Even);
    Placing second{alike, alike};
    second.apply(HistoryLoaded{first.takeLearnt().front()});
    EXPECT_EQ(itemsOfTheFirst(second, Balancing::Kind::Proportional), 4000U);
}

TEST(FairTurns, ASplitJobTakesShortOnesOnADeviceThatIsShared) {
    for (const auto policy : {Balancing::Kind::Adaptive, Balancing::Kind::Even}) {
        Placing grid{{1e-3}, {1e-3}};
        const Simulator::Job job{
            grid.addBuffer(8000), grid.addBuffer(8000), {0, 8000}, AccessMode::Overwrite, 0, {policy}};
        grid.await(grid.submit(job));
        grid.apply(MemberLoadChanged{{1}, {.clients = 1}});
        const std::vector<DeviceStats>& deviceStats = grid.await(grid.submit(job)).deviceStats;
        EXPECT_GT(deviceStats[0].busySeconds / static_cast<double>(deviceStats[0].chunks), 0.07);
        EXPECT_LT(deviceStats[1].busySeconds / static_cast<double>(deviceStats[1].chunks), 0.055);
    }
}

} // namespace
} // namespace jcl::plan
