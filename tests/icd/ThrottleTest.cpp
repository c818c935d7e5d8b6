// When the driver stops making a loop's launches splittable. The times are made up.

#include <jcl/icd/SplitThrottle.h>

#include <gtest/gtest.h>

namespace jcl::icd {
namespace {

class Throttle : public testing::Test {
protected:
    static constexpr std::size_t kernel = 7;
    static constexpr std::uint64_t items = 1000;

    /// Repeats one launch for so many seconds, and returns the fraction of them that went into examining it.
    double overheadOf(const SplitThrottle::Examined& examined, double seconds = 20) {
        double spent = 0;
        for (const double end = now + seconds; now < end; now += examined.running) {
            const bool skips = throttle.skips({kernel, items, now});
            longestExamined = std::max(longestExamined, examinedFor = skips ? 0 : examinedFor + examined.running);
            if (skips)
                continue;
            throttle.add({kernel, items, now}, examined);
            spent += examined.seconds;
            now += examined.seconds;
        }
        return spent / seconds;
    }

    SplitThrottle throttle;
    double now = 100;
    double examinedFor = 0;
    double longestExamined = 0; // without a pause
};

TEST_F(Throttle, LimitsTheCostForALoopOnOneDeviceButLetsThePlannerReviewIt) {
    EXPECT_LT(overheadOf({100e-6, 0.002, 0.5, true}), 0.012);
    EXPECT_GT(longestExamined, plan::Tuning().reviewSeconds);
    EXPECT_GT(overheadOf({100e-6, 0.002, 0.5, true}), 0.008); // it keeps looking
}

TEST_F(Throttle, LeavesALoopAloneThatIsSplit) {
    EXPECT_NEAR(overheadOf({100e-6, 0.002, 0.5, false}), 0.1 / 2.1, 0.001);
}

TEST_F(Throttle, LeavesALoopAloneThatIsCheapToExamine) {
    overheadOf({10e-6, 0.002, 0.5, true});
    EXPECT_GT(longestExamined, 19);
}

TEST_F(Throttle, StopsAtOnceIfNoSplitCouldRepayTheCost) {
    EXPECT_LT(overheadOf({300e-6, 400e-6, 0.5, false}, 0.5), 0.012);
}

TEST_F(Throttle, NeverSkipsALaunchThatIsNewLongOrLarger) {
    overheadOf({300e-6, 400e-6, 0.5, true}, 0.1);
    ASSERT_TRUE(throttle.skips({kernel, items, now}));
    EXPECT_FALSE(throttle.skips({kernel + 1, items, now}));
    EXPECT_FALSE(throttle.skips({kernel, 4 * items, now}));
    throttle.add({kernel, 4 * items, now}, {300e-6, 0.05, 0.5, true});
    EXPECT_FALSE(throttle.skips({kernel, 4 * items, now}));
}

} // namespace
} // namespace jcl::icd
