#include <jcl/plan/model/Regression.h>
#include <jcl/plan/model/Speed.h>
#include <jcl/protocol/Bytes.h>
#include <tests/support/Seeds.h>

#include <gmock/gmock.h>

#include <cmath>
#include <random>

namespace jcl::plan {
namespace {

/// Of a range of so many items, with two scalar arguments.
Point pointAt(double items, double first = 1, double second = 1) {
    return {std::log(items), std::log(items), 0, std::log(first), std::log(second)};
}

TEST(Regression, LearnsAnyPowerOfTheSizeFromFiveNoisyRunsBesideASeed) {
    for (const double power : {1.0, 2.0, 3.0}) {
        std::vector<double> errors;
        for (const unsigned seed : jcl::test::seeds(200)) {
            std::mt19937 random(seed);
            const auto between = [&](double low, double high) {
                return std::uniform_real_distribution(low, high)(random);
            };
            const auto secondsOf = [&](double size) { return 1e-3 * std::pow(size / 100, power); };
            Regression runs;
            for (int i = 0; i < 5; ++i) {
                const double size = between(100, 400);
                runs.add(pointAt(size, size, between(1, 4e9)), secondsOf(size) * between(0.97, 1.03), false);
            }
            const double size = between(80, 800);
            errors.push_back(std::abs((runs.seconds(pointAt(size, size, between(1, 4e9))) / secondsOf(size)) - 1));
        }
        std::ranges::sort(errors);
        EXPECT_LT(errors[errors.size() / 2], 0.04) << power;
    }
}

TEST(Regression, TellsTheRangeFromAnArgumentThatSetsALoop) {
    Regression runs;
    for (const auto& [items, turns] : {std::pair(100, 7), {900, 50}, {300, 400}, {2000, 20}, {50, 90}})
        runs.add(pointAt(items, turns), 1e-9 * items * turns * turns, false);
    EXPECT_NEAR(runs.seconds(pointAt(5000, 1000)), 5, 0.05);
    EXPECT_TRUE(runs.familiar(pointAt(3000, 1000)));
    EXPECT_FALSE(runs.familiar(pointAt(5000, 10)));
    EXPECT_FALSE(runs.familiar(pointAt(100, 2000)));
}

TEST(Regression, ForgetsASlowFirstRunAndADeviceThatWasFaster) {
    Regression runs;
    runs.add(pointAt(1000), 0.3, false);
    runs.add(pointAt(1000), 0.01, false);
    EXPECT_NEAR(runs.seconds(pointAt(1000)), 0.01, 1e-6);
    runs.add(pointAt(4000), 0.04, false);
    for (int i = 0; i < 10; ++i)
        runs.add(pointAt(1000), 0.03, false);
    EXPECT_NEAR(runs.seconds(pointAt(4000)), 0.12, 0.005);
}

TEST(Regression, BelievesAnOddlySlowRunOnlyOnceItIsRepeated) {
    Regression runs;
    for (const double size : {100, 200, 300, 400, 500})
        runs.add(pointAt(size), 1e-6 * size * size * (size == 300 ? 5 : 1), false);
    EXPECT_NEAR(runs.seconds(pointAt(330)), 0.109, 0.005);
    runs.add(pointAt(300), 0.45, false);
    EXPECT_NEAR(runs.seconds(pointAt(300)), 0.45, 0.01);
}

TEST(Regression, KeepsARareSizeAmongManyRunsOfAnother) {
    Regression runs;
    runs.add(pointAt(10), 0.5, false);
    for (int round = 1000; round < 1200; ++round)
        runs.add(pointAt(1e6, round), 0.7, false);
    EXPECT_EQ(runs.samples().size(), Regression::mostSamples);
    EXPECT_NEAR(runs.seconds(pointAt(10)), 0.5, 0.05);
}

TEST(Regression, DoesNotDriftOverALongNoisySeries) {
    for (const unsigned seed : jcl::test::seeds(3)) {
        std::mt19937 random(seed);
        std::exponential_distribution delay(2.0);
        Regression runs;
        for (int round = 1; round < 5000; ++round)
            runs.add(pointAt(1e6, round), 0.01 * (1 + delay(random)), false);
        for (const double round : {1, 70, 5000})
            EXPECT_NEAR(std::log(runs.seconds(pointAt(1e6, round)) / 0.013), 0, std::log(4)) << round;
    }
}

TEST(Regression, IsNotThrownByAFewRunsThatSeemInstant) {
    for (const unsigned seed : jcl::test::seeds(10)) {
        std::mt19937 random(seed);
        Regression runs;
        for (int program = 0; program < 10; ++program) {
            for (int round = 1; round < 500; round += 3)
                runs.add(pointAt(1e6, round), random() % 100 == 0 ? 1e-9 : 0.01, false);
            EXPECT_LT(runs.seconds(pointAt(1e6, 1)), 0.1) << seed;
        }
    }
}

TEST(Speed, DropsAHistoryThatItsFirstRunProvesFarTooSlow) {
    Speed speed{.items = 100, .seconds = 1e6};
    speed.add(100, 0.01, 0);
    EXPECT_DOUBLE_EQ(speed.secondsPerItem(), 1e-4);
}

TEST(Regression, TakesTheMagnitudeOfEveryKindOfScalar) {
    auto signature = std::make_shared<Signature>();
    auto call = std::make_shared<KernelCall>(
        KernelCall{std::make_shared<ProgramSource>(), signature, {1, {64, 1, 1}}, {}, {}, {}});
    const auto add = [&](Scalar scalar, auto value) {
        signature->parameters.push_back({.name = "", .typeName = "", .scalar = scalar});
        call->arguments.push_back({packed(value)});
    };
    add(Scalar::Int16, std::int16_t{-300});
    add(Scalar::UInt8, std::uint8_t{200});
    add(Scalar::Int32, 0);
    add(Scalar::Opaque, 77);
    add(Scalar::Float, -0.5F);
    add(Scalar::Double, std::nan(""));
    add(Scalar::Double, HUGE_VAL);
    Point point = pointOf(Work(call, {256}));
    std::ranges::transform(point, point.begin(), [](double value) { return std::exp(value); });
    EXPECT_THAT(point, testing::Pointwise(testing::FloatEq(), Point{64, 64, 1, 300, 200, 1, 0.5, 1, 1e18}));
}

} // namespace
} // namespace jcl::plan
