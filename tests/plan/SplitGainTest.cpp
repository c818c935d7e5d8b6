// What the planner expects of splitting jobs that have only run whole, on devices that have never run them.

#include <tests/plan/Simulator.h>

#include <gtest/gtest.h>

namespace jcl::plan {
namespace {

constexpr std::uint64_t size = 1 << 18;
constexpr double secondsPerStep = 1e-7;
constexpr double seconds = size * secondsPerStep;

/// A CPU in the client's memory, and an equal one behind the link.
class Pair : public Simulator {
public:
    explicit Pair(double bytesPerSecond, std::uint64_t cores = 1)
        : Simulator(
              {{.secondsPerStep = secondsPerStep, .inPlace = true, .type = DeviceType::Cpu, .computeUnits = cores},
               {.secondsPerStep = secondsPerStep,
                .bytesPerSecond = bytesPerSecond,
                .type = DeviceType::Cpu,
                .computeUnits = cores,
                .isRemote = true}},
              1) {
        settle();
    }

    /// Runs a few rounds of the jobs, and prices the first.
    SplitGain gainOfLoop(const std::vector<Job>& jobs) {
        for (int round = 0; round < 3; ++round) {
            for (const Job& job : jobs)
                await(submit(job));
        }
        return gainOf(jobs.front(), seconds);
    }

    const BufferId one = addBuffer(size);
    const BufferId other = addBuffer(size);
    const Job forth{.from = one, .to = other, .steps = {0, size}, .halo = 1, .group = 64, .asWritten = true};
    const Job back{.from = other, .to = one, .steps = {0, size}, .halo = 1, .group = 64, .asWritten = true};
};

TEST(SplitGain, OfOneJobIsWhatItsTransfersLeave) {
    Pair fast(1e9);
    EXPECT_NEAR(fast.gainOf(fast.forth, seconds).fraction, 0.47, 0.03);
    Pair slow(1e6);
    EXPECT_LT(slow.gainOf(slow.forth, seconds).fraction, 0.05);
}

TEST(SplitGain, OfALoopThatExchangesHalosIsHalfAfterAnOutlay) {
    Pair grid(1e6);
    const SplitGain gain = grid.gainOfLoop({grid.forth, grid.back});
    EXPECT_TRUE(gain.isOfLoop);
    EXPECT_NEAR(gain.fraction, 0.47, 0.04);
    EXPECT_GT(gain.outlay, size / 1e6); // half of each buffer, at least one way
}

TEST(SplitGain, IsSmallIfTheNextJobMustGatherTheData) {
    Pair grid(1e6);
    Simulator::Job serial = grid.back;
    serial.asWritten = false;
    serial.whole = true;
    EXPECT_LT(grid.gainOfLoop({grid.forth, serial}).fraction, 0.05);
}

TEST(SplitGain, IsNoneIfOneCpuHasACoreForEachGroup) {
    for (const auto& [cores, fraction] : {std::pair(2, 0.47), std::pair(4, 0.0)}) {
        Pair grid(1e9, cores);
        Simulator::Job coarse = grid.forth;
        coarse.steps = {0, 4 * coarse.group};
        EXPECT_NEAR(grid.gainOf(coarse, seconds).fraction, fraction, 0.03) << cores;
    }
}

} // namespace
} // namespace jcl::plan
