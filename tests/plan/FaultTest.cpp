// What the planner does about crashes, endless kernels, and devices that leave or never return.

#include <tests/plan/SimulatedReduction.h>
#include <tests/plan/Simulator.h>

#include <gmock/gmock.h>

namespace jcl::plan {
namespace {

using testing::HasSubstr;
using Vice = Simulator::Job::Vice;

class Faults : public testing::Test {
protected:
    static constexpr std::uint64_t size = 4000;
    static constexpr Interval all{0, size};

    void open(std::vector<Simulator::Device> devices, bool checkpointsAreCostly = false) {
        grid.emplace(std::move(devices), 1, 0, true, checkpointsAreCostly);
        for (BufferId* buffer : {&zeros, &kept, &other})
            *buffer = grid->addBuffer(size);
    }

    TaskId step(BufferId to, Vice vice = Vice::None, double limit = 0) {
        return grid->submit({.from = zeros,
                             .to = to,
                             .steps = all,
                             .balancing = {Balancing::Kind::Even},
                             .vice = vice,
                             .limitSeconds = limit});
    }

    void expectSteps(BufferId buffer, int steps) {
        Simulator::Bytes expected(size);
        for (std::uint64_t i = 0; i < size * steps; ++i)
            expected[i % size] = static_cast<std::uint8_t>((expected[i % size] * 3) + (i % size));
        const TaskId read = grid->read(buffer, all);
        ASSERT_EQ(grid->await(read).failure, nullptr);
        EXPECT_TRUE(grid->results[read] == expected);
    }

    std::optional<Simulator> grid;
    BufferId zeros;
    BufferId kept;
    BufferId other;
};

TEST_F(Faults, AKernelThatCrashesIsTriedOnOneMoreWorkerAndItsNeighboursGoOn) {
    open({{}});
    grid->await(step(kept));
    const TaskId before = step(kept);
    const TaskId guilty = step(other, Vice::Crashes);
    const TaskId after = step(kept);
    while (grid->crashed.empty() && grid->step()) {
    }
    for (const char* worker : {localWorker, "", ""})
        grid->join({.worker = worker});

    const FailurePointer failure = grid->await(guilty).failure;
    ASSERT_NE(failure, nullptr);
    EXPECT_THAT(failure->message, HasSubstr("kernel 'k' crashed a device twice"));
    ASSERT_EQ(grid->crashed.size(), 2U);
    EXPECT_GT(grid->crashed.back().value, 1U);
    EXPECT_EQ(grid->await(before).failure, nullptr);
    EXPECT_EQ(grid->await(after).failure, nullptr);
    expectSteps(kept, 3);
    EXPECT_NE(grid->await(grid->read(other, all)).failure, nullptr);
}

TEST_F(Faults, ATrialTrustsNoExecutorThatRanTheJobAndMovesOnWhenItsDeviceLeaves) {
    open({{.secondsPerStep = 1e-4}, {.secondsPerStep = 1e-4}, {.secondsPerStep = 1e-4}});
    const TaskId job = grid->submit(
        {.from = zeros, .to = kept, .steps = all, .balancing = {.kind = Balancing::Kind::Chunks, .chunkSteps = 100}});
    while (grid->now < 0.05 && grid->step()) {
    }
    grid->kill({0}, 0, true);
    while (grid->isUp({2}) && grid->step()) {
    }
    grid->join({.secondsPerStep = 1e-4});
    grid->join({.secondsPerStep = 1e-4});
    while (grid->now < 0.15 && grid->step()) {
    }
    EXPECT_FALSE(grid->isUp({1}) || grid->isUp({2})) << "they ran the same kernel, and may be damaged";
    grid->apply(MemberLeaving{{3}, "it has left"});
    ASSERT_EQ(grid->await(job).failure, nullptr);
    EXPECT_EQ(grid->await(job).deviceStats[4].items, size);
    expectSteps(kept, 1);
}

TEST_F(Faults, AJobUnderWhichEveryDeviceIsKilledIsGivenUp) {
    open({{.secondsPerStep = 1}});
    const TaskId job = step(kept);
    while (!grid->hasEnded(job) && grid->devices.size() < 20) {
        while (!std::holds_alternative<Launch>(grid->given.back().operation) && !grid->hasEnded(job) && grid->step()) {
        }
        grid->kill({grid->devices.size() - 1}, 0);
        grid->step();
        grid->join({.secondsPerStep = 1});
    }
    ASSERT_NE(grid->await(job).failure, nullptr);
    EXPECT_THAT(grid->await(job).failure->message, HasSubstr("given up after 10"));
}

TEST_F(Faults, ATimeLimitCountsOnlyTheJobsOwnRunAndEndsItsExecutor) {
    open({{.secondsPerStep = 1e-3}});
    step(kept); // for 4 s
    const TaskId endless = step(other, Vice::NeverEnds, 6);
    const FailurePointer failure = grid->await(endless).failure;
    ASSERT_NE(failure, nullptr);
    EXPECT_THAT(failure->message, HasSubstr("time limit of 6 s"));
    EXPECT_NEAR(grid->now, 4 + 6 + 1, 0.3);
    EXPECT_FALSE(grid->isUp({0}));
    grid->join({});
    expectSteps(kept, 1);
}

TEST_F(Faults, ACancelSparesAnExecutorThatIsBusyWithAnotherJob) {
    open({{.secondsPerStep = 1e-3}});
    grid->await(step(other));
    step(kept);
    const TaskId queued = step(other);
    grid->apply(CancelJob{queued});
    EXPECT_NE(grid->await(queued).failure, nullptr);
    EXPECT_TRUE(grid->isUp({0}));
    expectSteps(kept, 1);
}

TEST_F(Faults, WithNoDeviceLeftAJobWaitsAndThenFailsWithTheCause) {
    open({{}});
    const TaskId job = step(kept);
    grid->kill({0}, 0);
    const FailurePointer failure = grid->await(job).failure;
    ASSERT_NE(failure, nullptr);
    EXPECT_EQ(failure->cause, Failure::Cause::Connection);
    EXPECT_THAT(failure->message, HasSubstr("it is gone"));
    EXPECT_NEAR(grid->now, Simulator::safeguards(true).patienceSeconds, 0.1);
}

TEST_F(Faults, ADeviceThatLeavesAtAnyStepCostsNoSecondRun) {
    for (int steps = 0; steps < 150; ++steps) {
        SCOPED_TRACE(steps);
        open({{}, {}});
        step(kept);
        step(kept);
        const BufferId object = grid->addBuffer(SimulatedReduction::slots);
        const TaskId sum = grid->reduce(kept, all, object, {.kind = Balancing::Kind::Chunks, .chunkSteps = 200});
        for (int i = 0; i < steps && grid->step();)
            ++i;
        grid->apply(MemberLeaving{{0}, "it has left"});
        ASSERT_EQ(grid->await(sum).failure, nullptr);
        grid->settle();
        EXPECT_FALSE(grid->isUp({0}));

        expectSteps(kept, 2);
        const TaskId read = grid->read(object, {0, SimulatedReduction::slots});
        grid->await(read);
        EXPECT_EQ(grid->results[read], SimulatedReduction::expected(grid->memoryOf(kept), 0));
        EXPECT_EQ(grid->recovery().rollbacks, 0U);
    }
}

TEST_F(Faults, OnlyTheStepsSinceTheLastCheckpointRunAgain) {
    open({{.secondsPerStep = 1e-5}, {.secondsPerStep = 1e-5}});
    constexpr int steps = 210; // of 20 ms
    for (int i = 0; i < steps; ++i)
        grid->await(step(kept));
    grid->kill({1}, 0);
    expectSteps(kept, steps);
    EXPECT_GE(grid->recovery().checkpoints, 3U);
    EXPECT_THAT(grid->recovery().redoneJobs, testing::AllOf(testing::Gt(0U), testing::Lt(30U)));
}

TEST_F(Faults, AnOrderDependentJobNeverRunsAgainOnceAnythingMadeFromItWasRead) {
    for (const bool orderDependent : {false, true}) {
        open({{}, {}});
        grid->submit({.from = zeros,
                      .to = kept,
                      .steps = all,
                      .balancing = {Balancing::Kind::Even},
                      .orderDependent = orderDependent});
        grid->copy({{kept, {0, 1}, other, 0}});
        grid->await(grid->read(other, {0, 1}));
        EXPECT_EQ(grid->recovery().checkpoints, orderDependent ? 1U : 0U);
        grid->kill({1}, 0);
        expectSteps(kept, 1);
        EXPECT_EQ(grid->recovery().redoneJobs, orderDependent ? 0U : 1U);
    }
}

TEST_F(Faults, AJobThatCouldMergeButRanWholeRunsWholeAgain) {
    constexpr Simulator::Device slow{.secondsPerStep = 1e-4};
    open({slow}, true);
    grid->submit({.from = zeros, .to = kept, .steps = all, .merges = true});
    ASSERT_EQ(grid->await(grid->read(kept, {0, size / 2})).failure, nullptr);
    grid->join(slow);
    grid->join(slow);
    grid->settle();
    EXPECT_EQ(grid->recovery().checkpoints, 0U);
    grid->kill({0}, 0);
    expectSteps(kept, 1);
    EXPECT_EQ(grid->recovery().redoneJobs, 1U);
    EXPECT_EQ(grid->totalOf(1).chunks + grid->totalOf(2).chunks, 1U);
}

TEST_F(Faults, ATinyReadSparesACostlyCheckpointAndTheReplayMustThenGiveItAgain) {
    for (const bool differs : {false, true}) {
        open({{}, {}}, true);
        if (differs)
            grid->finalRuns[0] = 0;
        grid->submit(
            {.from = zeros, .to = kept, .steps = all, .balancing = {Balancing::Kind::Even}, .orderDependent = true});
        ASSERT_EQ(grid->await(grid->read(kept, {0, 4})).failure, nullptr);
        grid->settle();
        EXPECT_EQ(grid->recovery().checkpoints, 0U);
        grid->kill({1}, 0);
        const FailurePointer failure = grid->await(grid->read(kept, {size - 4, size})).failure;
        EXPECT_THAT(failure ? failure->message : "right", HasSubstr(differs ? "gave other results" : "right"));
        EXPECT_EQ(grid->recovery().redoneJobs, 1U);
        if (!differs)
            expectSteps(kept, 1);
    }
}

TEST_F(Faults, WhatIsMadeFromBytesThatWereReadAgreesWithThemThoughTheirJobGivesOthersTheNextTime) {
    open({{}, {}});
    grid->finalRuns[0] = 0;
    step(kept);
    grid->copy({{kept, all, other, 0, DeviceId{1}}});
    const TaskId seen = grid->read(kept, all);
    grid->settle();
    grid->kill({1}, 0);
    const TaskId made = grid->read(other, all);
    ASSERT_EQ(grid->await(made).failure, nullptr);
    EXPECT_EQ(grid->recovery().redoneJobs, 1U);
    EXPECT_TRUE(grid->results[made] == grid->results[seen]);
}

TEST_F(Faults, ADeviceThatRefusesMemoryIsLeftOutAndLaterTriedAgain) {
    open({{.refusesMemory = true}, {}});
    const Outcome& outcome = grid->await(step(kept));
    ASSERT_EQ(outcome.failure, nullptr);
    EXPECT_THAT(outcome.deviceStats[0].leftOut, HasSubstr("bytes"));
    grid->devices[0].refusesMemory = false;
    grid->runUntil(grid->now + 60);
    EXPECT_EQ(grid->await(step(kept)).deviceStats[0].items, size / 2);
    expectSteps(kept, 2);
}

TEST_F(Faults, AfterAHundredRejoinsAJobIsDealtOutAsOnANewGrid) {
    const auto chunksAfter = [this](std::uint64_t rejoins) {
        open({{.secondsPerStep = 1e-3}, {.secondsPerStep = 4e-3}});
        for (std::uint64_t last = 1; last <= rejoins; ++last) {
            grid->kill({last}, 0);
            grid->join({.secondsPerStep = 4e-3});
            grid->settle();
        }
        const Outcome& outcome = grid->await(grid->submit({zeros, kept, all}));
        expectSteps(kept, 1);
        return outcome.deviceStats.front().chunks + outcome.deviceStats.back().chunks;
    };
    const std::uint64_t fresh = chunksAfter(0);
    EXPECT_GT(fresh, 6U);
    EXPECT_NEAR(chunksAfter(100), fresh, 1);
}

TEST_F(Faults, AnOwnerCanKeepTheChunksShort) {
    open({{.secondsPerStep = 1e-4, .longestChunk = 0.01}});
    const Simulator::Job job{zeros, kept, all};
    grid->await(grid->submit(job));
    grid->await(grid->submit(job));
    for (const Instruction& instruction : grid->given) {
        const auto* launch = std::get_if<Launch>(&instruction.operation);
        EXPECT_LE(launch != nullptr ? launch->steps.size() : 0, 100U);
    }
    expectSteps(kept, 2);
}

TEST(Checkpoints, AreNotForcedByTemporariesThatOnlyDevicesHaveUsed) {
    constexpr std::uint64_t size = 8 << 20;
    Simulator grid({{}}, 1, 0, true);
    const BufferId result = grid.addBuffer(size);
    for (int i = 0; i < 6; ++i) {
        const BufferId temporary = grid.addBuffer(size);
        grid.submit({result, temporary, {0, 100}});
        grid.await(grid.submit({temporary, result, {0, 100}}));
        grid.apply(DropBuffer{temporary});
    }
    EXPECT_EQ(grid.recovery().checkpoints, 0U);
}

} // namespace
} // namespace jcl::plan
