// Whole programs under the default policy. The times are the simulator's, so they say nothing of this machine.

#include <jcl/plan/policy/Account.h>
#include <tests/plan/LoopPrograms.h>
#include <tests/support/Seeds.h>

namespace jcl::plan {
namespace {

using LoopKernel = LoopProgram::Kernel::Kind;

constexpr double gigabit = 1e9 / 8;
constexpr LoopProgram::Device nearDevice{1, 0, false, 4};

double slowerRunOf(const LoopProgram& program) {
    const LoopTimes times = adaptiveSeconds(program);
    return std::max(times.firstRun, times.secondRun) / bestAloneSeconds(program);
}

TEST(Loops, AreNotSplitIfTheNextKernelMustGatherTheirData) {
    for (const double rate : {gigabit, gigabit / 10}) {
        const LoopProgram program{{nearDevice, {1, rate, true, 4}},
                                  {{LoopKernel::Map, 0.002, 0, 1}, {LoopKernel::Serial, 0.009, 1, 0}},
                                  4 << 20,
                                  300};
        EXPECT_LT(slowerRunOf(program), 1.04) << rate;
    }
}

TEST(Loops, AreNotSplitIfTheApplicationReadsAllOfEachRound) {
    const LoopProgram program{
        {nearDevice, {1, gigabit, true, 4}}, {{LoopKernel::Map, 0.01, 0, 1}}, 4 << 20, 200, 1, 4 << 20};
    EXPECT_LT(slowerRunOf(program), 1.04);
}

TEST(Loops, ThatExchangeOnlyHalosGainFromAWorkerBehindAGigabit) {
    const LoopProgram program{{nearDevice, {1, gigabit, true, 4}},
                              {{LoopKernel::Stencil, 0.02, 0, 1}, {LoopKernel::Stencil, 0.02, 1, 0}},
                              4 << 20,
                              200};
    EXPECT_LT(slowerRunOf(program), 0.6);
}

TEST(Loops, DoNotUndoASplitForItsSlowFirstLaunch) {
    LoopProgram program{{nearDevice, {1, gigabit, true, 4}},
                        {{LoopKernel::Stencil, 0.0015, 0, 1}, {LoopKernel::Stencil, 0.0015, 1, 0}},
                        16 << 20,
                        400};
    const double warm = adaptiveSeconds(program).firstRun;
    for (const double seconds : {0.005, 0.015, 0.04}) {
        program.secondsToWarmUp = seconds;
        EXPECT_LT(adaptiveSeconds(program).firstRun, (1.03 * warm) + (2 * seconds)) << seconds;
    }
}

TEST(Loops, SplitALongKernelAndLeaveACheapOneThatMergesAtHome) {
    const LoopProgram program{{nearDevice, {1, gigabit, true, 4}},
                              {{LoopKernel::AllPairs, 0.05, 0, 1}, {LoopKernel::Scatter, 0.0002, 1, 0}},
                              128 << 10,
                              100};
    EXPECT_LT(slowerRunOf(program), 0.62);
}

TEST(Loops, MoveToAFarFasterDeviceBehindASlowLink) {
    const LoopProgram program{{{30, 0, false, 2}, {1, gigabit / 10, true, 64}},
                              {{LoopKernel::AllPairs, 0.01, 0, 1}, {LoopKernel::Serial, 0.01, 1, 0}},
                              1 << 20,
                              400,
                              1,
                              4};
    EXPECT_LT(slowerRunOf(program), 1.25); // two rounds run on the near device
}

TEST(Loops, MoveAtOnceIfTheHistorySaysThatTheyLastLongEnough) {
    const LoopProgram program{{{3, 0, false, 21}, {1, gigabit, true, 62}},
                              {{LoopKernel::Map, 0.005, 0, 1}, {LoopKernel::Serial, 0.002, 1, 0}},
                              32 << 20,
                              250,
                              1,
                              4};
    const LoopTimes times = adaptiveSeconds(program);
    EXPECT_LT(times.secondRun, 1.05 * bestAloneSeconds(program));
    EXPECT_LT(times.secondRun, 0.8 * times.firstRun);
}

TEST(Loops, OfOneLongLaunchUseAllFarDevicesThoughItBeginsBeforeTheirLinksAreTimed) {
    for (const auto& [rate, seconds] : {std::pair(gigabit, 3.0), {gigabit / 10, 10.0}}) {
        const LoopProgram::Device far{1, rate, true, 4};
        LoopProgram program{{nearDevice, far, far, far}, {{LoopKernel::AllPairs, seconds, 0, 1}}, 8 << 20, 1};
        program.buildSeconds = 0.02;
        EXPECT_LT(slowerRunOf(program), 0.34) << rate;
    }
}

TEST(Loops, OfOneLongLaunchReturnTheirResultsWhileItRuns) {
    const LoopProgram::Device far{1, gigabit / 10, true, 4};
    LoopProgram program{{nearDevice, far, far}, {{LoopKernel::Map, 12, 0, 1}}, 16 << 20, 1};
    program.finishes = true;
    EXPECT_LT(slowerRunOf(program), 0.36);
}

TEST(Loops, StartWhereTheLastRunEnded) {
    const LoopProgram program{{{40, 0, false, 2}, {1, gigabit, true, 80}},
                              {{LoopKernel::AllPairs, 0.002, 0, 1}, {LoopKernel::Serial, 0.008, 1, 0}},
                              32 << 20,
                              100,
                              1,
                              4};
    EXPECT_LT(adaptiveSeconds(program).secondRun, 1.03 * bestAloneSeconds(program));
}

TEST(Loops, ThatWaitForEachRoundSplitIfTheHistorySaysThatTheyLast) {
    const LoopProgram program{
        {nearDevice, {1, gigabit, true, 4}}, {{LoopKernel::Map, 0.005, 0, 1}}, 8 << 20, 300, 1, 4};
    EXPECT_LT(adaptiveSeconds(program).secondRun, 0.7 * bestAloneSeconds(program));
}

TEST(Loops, TimeADeviceThatNoSingleJobWouldRepay) {
    const LoopProgram program{
        {nearDevice, {1, 10 * gigabit, true, 4}}, {{LoopKernel::Stencil, 0.012, 0, 1}}, 32 << 20, 400, 1, 4};
    EXPECT_LT(slowerRunOf(program), 0.75);
}

TEST(Loops, KeepACheapKernelOnTheirFarHome) {
    const LoopProgram program{
        {{3.3, 10e9, false, 25}, {1, gigabit / 10, true, 52}},
        {{LoopKernel::Serial, 0.0001, 0, 1}, {LoopKernel::Serial, 0.02, 1, 2}, {LoopKernel::Map, 0.0001, 2, 0}},
        256 << 10,
        200,
        1,
        256 << 10};
    EXPECT_LT(slowerRunOf(program), 1.1);
}

TEST(Loops, StartOnTheMostPowerfulOfDevicesThatAreEquallyFar) {
    const LoopProgram program{{{6, gigabit, true, 12}, {3, gigabit, true, 20}, {1, gigabit, true, 64}},
                              {{LoopKernel::Map, 0.001, 0, 1}, {LoopKernel::Serial, 0.001, 1, 0}},
                              32 << 20,
                              400,
                              10,
                              4};
    EXPECT_LT(slowerRunOf(program), 1.05);
}

TEST(Loops, TimeAFasterDeviceThatTheirSerialKernelKeepsBusy) {
    const LoopProgram program{
        {{1, gigabit, true, 76}, {6.3, 0, false, 10}},
        {{LoopKernel::AllPairs, 0.0012, 0, 1}, {LoopKernel::Serial, 0.007, 1, 2}, {LoopKernel::Scatter, 0.0004, 2, 0}},
        256 << 10,
        200};
    EXPECT_LT(slowerRunOf(program), 1.15);
}

TEST(Loops, CountTheCheckpointThatEachLargeReadOfMergedResultsAwaits) {
    const LoopProgram program{
        {{4.7, gigabit, true, 15}, {1, gigabit / 10, true, 50}},
        {{LoopKernel::AllPairs, 0.0018, 0, 1}, {LoopKernel::Stencil, 0.009, 1, 2}, {LoopKernel::Scatter, 0.0003, 2, 0}},
        512 << 10,
        300,
        1,
        512 << 10};
    EXPECT_LT(slowerRunOf(program), 1.05);
}

TEST(Loops, AwaitNoCheckpointForAKernelThatCouldMergeButRunsWhole) {
    const LoopProgram program{
        {nearDevice, {1, gigabit / 10, true, 4}}, {{LoopKernel::Scatter, 0.003, 0, 1}}, 4 << 20, 300, 1, 4096};
    EXPECT_LT(adaptiveSeconds(program).checkpoints, 10U);
}

TEST(Loops, DoNotBetOnTheHistoryBeforeTheirFirstRead) {
    const LoopProgram program{{{1, gigabit / 10, true, 59}, {3.5, gigabit, true, 24}},
                              {{LoopKernel::Scatter, 0.011, 0, 1}},
                              16 << 20,
                              300,
                              10,
                              16 << 20};
    EXPECT_LT(slowerRunOf(program), 1.05);
}

TEST(Loops, SitOutADisturbanceRatherThanMoveToAFarDeviceOfTheSameModel) {
    LoopProgram program{{nearDevice, {1, gigabit / 10, true, 4}},
                        {{LoopKernel::Map, 0.01, 0, 1}, {LoopKernel::Serial, 0.004, 1, 0}},
                        8 << 20,
                        300};
    program.areAlike = true;
    program.disturbance = {1, 1.6};
    EXPECT_LT(slowerRunOf(program), 1.05);
}

TEST(Loops, DoNotMoveToAFarDeviceOfTheSameModelForTheirSlowStart) {
    LoopProgram program{
        {nearDevice, {1, gigabit, true, 4}}, {{LoopKernel::Scatter, 0.00292, 0, 1}}, 256 << 10, 500, 1, 256 << 10};
    program.areAlike = true;
    program.disturbance = {0, 0.3};
    EXPECT_LT(slowerRunOf(program), 1.05);
}

TEST(Loops, DoNotTimeAFarDeviceOfTheSameModelThatCouldNotHelp) {
    LoopProgram program{{nearDevice, {1, gigabit, true, 4}},
                        {{LoopKernel::AllPairs, 0.004, 0, 1}, {LoopKernel::Serial, 0.001, 1, 0}},
                        2 << 20,
                        600};
    EXPECT_GT(adaptiveSeconds(program).bytesToLast, 0U);
    program.areAlike = true;
    EXPECT_EQ(adaptiveSeconds(program).bytesToLast, 0U);
}

TEST(Loops, CountRoundsThatShrinkForLess) {
    LoopProgram program{
        {{2, 0, false, 4}, {1, gigabit / 10, true, 8}}, {{LoopKernel::Serial, 0.02, 0, 1}}, 4 << 20, 80};
    program.shrinks = true;
    EXPECT_LT(slowerRunOf(program), 1.05);
}

TEST(Loops, BlameAnOverrunOnItsMachineOnceItHasLasted) {
    const Tuning tuning;
    const Account::Kind near{CostModel::clientsMachine, 1};
    const Account::Kind far{1, 1};
    Account account;
    account.overran(far, 0.01, 0.1);
    account.overran(far, 0.01, 0.2);
    EXPECT_EQ(account.overrun(tuning, near, 0.2), 0.01);
    account.overran(far, 0.01, 1.5);
    EXPECT_EQ(account.overrun(tuning, near, 1.5), 0);
    EXPECT_EQ(account.overrun(tuning, far, 1.5), 0.01);
    EXPECT_EQ(account.overrun(tuning, {far.machine, 2}, 1.5), 0.01);
}

LoopProgram stencilOnTwoThatInterfere(double factor, std::size_t readEvery) {
    return {{nearDevice, {1, 10e9, false, 4}},
            {{LoopKernel::Stencil, 0.005, 0, 1}, {LoopKernel::Stencil, 0.005, 1, 0}},
            4 << 20,
            2000,
            readEvery,
            4,
            factor};
}

TEST(Loops, ReturnToOneDeviceIfTheDevicesSlowEachOtherByMoreThanTheyGain) {
    for (const std::size_t readEvery : {0, 1})
        EXPECT_LT(slowerRunOf(stencilOnTwoThatInterfere(2.6, readEvery)), 1.05) << readEvery;
}

TEST(Loops, StaySplitIfTheDevicesSlowEachOtherByLess) {
    for (const std::size_t readEvery : {0, 1})
        EXPECT_LT(slowerRunOf(stencilOnTwoThatInterfere(1.4, readEvery)), 0.76) << readEvery;
}

TEST(Loops, LoseLittleToAnyDevicesThatAreAddedToTheBestAndNearest) {
    for (const unsigned seed : test::seeds(60)) {
        LoopProgram program = LoopProgram::ofSeed(seed);
        program.devices.front() = LoopProgram::bestAndNearest;
        const LoopTimes times = adaptiveSeconds(program);
        program.devices.resize(1);
        const double alone = bestAloneSeconds(program);
        EXPECT_LT(std::max(times.firstRun, times.secondRun), 1.05 * std::max(alone, 1.0))
            << seed << ": " << LoopProgram::ofSeed(seed).text();
    }
}

} // namespace
} // namespace jcl::plan
