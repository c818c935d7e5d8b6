// Input that a loop never changes goes to a far device behind the program. The times are the simulator's.

#include <tests/plan/Simulator.h>
#include <tests/support/Seeds.h>

#include <gtest/gtest.h>

namespace jcl::plan {
namespace {

/// Rounds of 20 ms that look things up in a table, which takes 0.1 s to reach the second device.
class Lookups : public Simulator {
public:
    static constexpr std::uint64_t size = 1 << 20;
    static constexpr std::uint64_t steps = 2000;
    static constexpr double roundSeconds = 0.02;

    explicit Lookups(unsigned seed = 1, bool recovers = true)
        : Simulator(
              {{.secondsPerStep = roundSeconds / steps},
               {.secondsPerStep = roundSeconds / steps, .bytesPerSecond = 1e7, .hasPeers = false, .isRemote = true}},
              seed, 0.01, recovers) {
        rewrite(1);
    }

    void rewrite(std::uint8_t salt) {
        for (std::size_t i = 0; i < size; ++i)
            _table[i] = static_cast<std::uint8_t>((i / 3) + salt);
        await(write(_job.from, 0, _table));
    }

    /// Returns the time that they took, divided by that of their kernels on one device.
    double play(std::size_t rounds) {
        const double start = now;
        Bytes expected(steps);
        for (std::uint64_t id = 0; id < steps; ++id)
            test::ModelJob{.mode = test::ModelJob::Mode::Overwrite, .shape = _job.shape}.run(
                id, size, [&](std::uint64_t at) { return _table[at]; },
                [&](std::uint64_t at) -> std::uint8_t& { return expected[at]; });
        for (std::size_t round = 0; round < rounds; ++round) {
            submit(_job);
            const TaskId task = read(_job.to, {0, steps});
            EXPECT_EQ(await(task).failure, nullptr);
            EXPECT_TRUE(results[task] == expected) << "round " << round;
        }
        return (now - start) / (static_cast<double>(rounds) * roundSeconds);
    }

private:
    Bytes _table = Bytes(size);
    const Job _job{
        addBuffer(size), addBuffer(size), {0, steps}, AccessMode::Overwrite, 0, {}, 8, test::ModelJob::Shape::Whole};
};

TEST(Prefetch, LetsALoopSplitLongBeforeItCouldAffordToWaitForItsInput) {
    Lookups lookups;
    EXPECT_LT(lookups.play(50), 1.03);
    EXPECT_LT(lookups.play(25), 0.6);
}

TEST(Prefetch, SendsNothingThatTheLoopRewrites) {
    Lookups lookups;
    lookups.play(1);
    const std::uint64_t atFirst = lookups.totalOf(1).bytesFromClient;
    for (std::uint8_t round = 0; round < 40; ++round) {
        lookups.rewrite(round);
        lookups.play(1);
    }
    EXPECT_EQ(lookups.totalOf(1).bytesFromClient, atFirst);
}

TEST(Prefetch, CostsLittleIfTheInputChangesAfterAllAndSurvivesALoss) {
    for (const unsigned seed : test::seeds(20)) {
        SCOPED_TRACE(seed);
        const bool isLost = seed % 2 == 0;
        Lookups lookups(seed, isLost);
        const std::size_t rounds = 5 + (seed * 7 % 40);
        lookups.play(rounds);
        if (isLost) {
            lookups.kill({1}, 0.001 * (seed % 50));
        } else {
            lookups.rewrite(2);
            lookups.play(1);
            EXPECT_LT(lookups.now, 1.05 * Lookups::roundSeconds * static_cast<double>(rounds + 1));
        }
        lookups.play(60);
    }
}

} // namespace
} // namespace jcl::plan
