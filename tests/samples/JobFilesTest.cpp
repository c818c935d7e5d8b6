#include <samples/common/Sample.h>
#include <tests/samples/Place.h>
#include <tests/samples/References.h>

#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>

namespace jcl::test {
namespace {

/// The values of a little-endian .npy file of version 1, whose header is its first line.
template <class T = float> std::vector<T> npyValues(const std::string& path) {
    std::ifstream stream(path, std::ios::binary);
    stream.exceptions(std::ios::failbit);
    std::string bytes;
    std::getline(stream.ignore(10), bytes);
    bytes.assign(std::istreambuf_iterator<char>(stream), {});
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    return values;
}

std::string shipped(const std::string& name) {
    return JCL_SOURCE_DIR "/samples/" + name;
}

class SampleJobFiles : public PlacedTest {
protected:
    /// Runs a sample's job with even shares, since the default policy would not split one so small. Its
    /// declarations are checked too.
    static auto runJob(const std::string& name, std::vector<std::string> flags) {
        flags.insert(flags.begin(),
                     {"jcl", "run", shipped(name + "/" + name + ".json"), "--balance", "even", "--check"});
        return run(flags);
    }

    static testing::AssertionResult succeeds(const std::string& name, const std::vector<std::string>& flags) {
        const auto result = runJob(name, flags);
        return testing::AssertionResult(result.status == 0) << result.err;
    }

    /// The flag that saves a buffer where `expectSaved` finds it.
    [[nodiscard]] std::string save(const std::string& buffer) const {
        return "--save=" + buffer + "=" + file(buffer + ".npy");
    }

    template <class T = float>
    void expectSaved(const std::string& buffer, const std::vector<double>& expected, double tolerance) const {
        ASSERT_FALSE(expected.empty());
        EXPECT_THAT(npyValues<T>(file(buffer + ".npy")), testing::Pointwise(testing::DoubleNear(tolerance), expected))
            << buffer;
    }

    /// Writes a vector, or a matrix of so many rows, and returns the flag that loads it into a buffer.
    template <class T>
    [[nodiscard]] std::string load(const std::string& buffer, const std::vector<T>& values,
                                   std::size_t rows = 0) const {
        const std::string type = (std::is_integral_v<T> ? "<i" : "<f") + std::to_string(sizeof(T));
        const std::string shape = rows == 0 ? std::to_string(values.size()) + ","
                                            : std::to_string(rows) + ", " + std::to_string(values.size() / rows);
        const std::string header = "{'descr': '" + type + "', 'fortran_order': False, 'shape': (" + shape + ")}\n";
        std::ofstream stream(file(buffer + ".npy"), std::ios::binary);
        stream << "\x93NUMPY\1" << '\0' << static_cast<char>(header.size()) << '\0' << header;
        stream.write(reinterpret_cast<const char*>(values.data()), std::ssize(std::as_bytes(std::span(values))));
        return "--load=" + buffer + "=" + file(buffer + ".npy");
    }
};

INSTANTIATE_TEST_SUITE_P(, SampleJobFiles, testing::Values(Place::InProcess, Place::OnTwoWorkers),
                         testing::PrintToStringParamName());

TEST_P(SampleJobFiles, Saxpy) {
    ASSERT_TRUE(succeeds("saxpy", {"--set=a=0.25", save("y")}));
    const std::vector<float> x = npyValues(shipped("saxpy/x.npy"));
    const std::vector<float> y = npyValues(shipped("saxpy/y.npy"));
    std::vector<double> expected(x.size());
    for (std::size_t i = 0; i < x.size(); ++i)
        expected[i] = 0.25 * x[i] + y[i];
    expectSaved("y", expected, 0);
}

TEST_P(SampleJobFiles, Mandelbrot) {
    ASSERT_TRUE(succeeds("mandelbrot", {"--set=width=131", "--set=height=101", "--set=y=0.6", "--set=span=2",
                                        "--set=iterations=60", "--save=picture=" + file("set.png")}));
    EXPECT_TRUE(isMandelbrot(loadPicture(file("set.png")), 131, 101, {-0.65, 0.6, 2, 60}));
}

TEST_P(SampleJobFiles, BlurOfTheShippedPicture) {
    ASSERT_TRUE(succeeds("blur", {"--save=result=" + file("out.png")}));
    EXPECT_TRUE(isBlurred(loadPicture(file("out.png")), loadPicture(shipped("blur/picture.png")), 8));
}

TEST_P(SampleJobFiles, BlurOfPicturesSmallerThanItsRadius) {
    for (const Picture& source : {noise(37, 5, 4), noise(1, 23, 1)}) {
        source.save(file("in.png"));
        ASSERT_TRUE(succeeds(
            "blur", {"--load=source=" + file("in.png"), "--save=result=" + file("out.png"), "--set=radius=6"}));
        EXPECT_TRUE(isBlurred(loadPicture(file("out.png")), source, 6));
    }
}

TEST_P(SampleJobFiles, MatmulOfTheShippedMatrices) {
    ASSERT_TRUE(succeeds("matmul", {save("c")}));
    expectSaved("c", product(npyValues(shipped("matmul/a.npy")), npyValues(shipped("matmul/b.npy")), 30), 1e-4);
}

TEST_P(SampleJobFiles, MatmulOfPrimeSizes) {
    const std::vector<float> a = sample::randomValues(47 * 19, -1, 1, 1);
    const std::vector<float> b = sample::randomValues(19 * 149, -1, 1, 2);
    ASSERT_TRUE(succeeds("matmul", {load("a", a, 47), load("b", b, 19), save("c")}));
    expectSaved("c", product(a, b, 19), 1e-4);
}

TEST_P(SampleJobFiles, MatmulRefusesMatricesThatDoNotFit) {
    const auto result = runJob("matmul", {load("b", std::vector<float>(60 * 2), 60), save("c")});
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(result.err, testing::HasSubstr("holds float32 [60, 2], not float32 [30, 2]"));
}

TEST_P(SampleJobFiles, BlackScholes) {
    ASSERT_TRUE(succeeds("blackscholes", {"--set=rate=0.05", save("call"), save("put")}));
    const std::vector<float> spot = npyValues(shipped("blackscholes/spot.npy"));
    const std::vector<float> strike = npyValues(shipped("blackscholes/strike.npy"));
    const std::vector<float> years = npyValues(shipped("blackscholes/years.npy"));
    std::vector<double> calls(spot.size());
    std::vector<double> puts(spot.size());
    for (std::size_t i = 0; i < spot.size(); ++i) {
        calls[i] = callPrice(spot[i], strike[i], years[i], 0.05, 0.3);
        puts[i] = calls[i] - spot[i] + strike[i] * std::exp(-0.05 * years[i]); // Put-call parity.
    }
    expectSaved("call", calls, 1e-4);
    expectSaved("put", puts, 1e-4);
}

TEST_P(SampleJobFiles, Nbody) {
    ASSERT_TRUE(succeeds("nbody", {"--set=steps=25", save("velocities"), save("positions")}));
    const Bodies bodies =
        moved(npyValues(shipped("nbody/positions.npy")), npyValues(shipped("nbody/velocities.npy")), 25);
    expectSaved("velocities", bodies.velocities, 1e-4);
    expectSaved("positions", bodies.positions, 1e-4);
}

TEST_P(SampleJobFiles, Heat) {
    ASSERT_TRUE(succeeds("heat", {"--set=width=53", "--set=height=31", "--set=steps=171", "--set=frame=75",
                                  save("heat"), "--save=picture=" + file("{round}.png")}));
    expectSaved("heat", heated(53, 31, 171), 1e-5);
    for (const std::string steps : {"075", "150", "171"})
        EXPECT_TRUE(isHeated(loadPicture(file(steps + ".png")), 53, 31, std::stoi(steps)));
}

TEST_P(SampleJobFiles, CgOfTheShippedMatrix) {
    const auto result = runJob("cg", {save("x")});
    ASSERT_THAT(result.out, testing::HasSubstr("until the condition was met")) << result.err;
    expectSaved<double>("x",
                        solution(npyValues<int>(shipped("cg/starts.npy")), npyValues<int>(shipped("cg/columns.npy")),
                                 npyValues<double>(shipped("cg/values.npy")), npyValues<double>(shipped("cg/b.npy"))),
                        1e-7);
}

TEST_P(SampleJobFiles, CgOfOtherMatrices) {
    const auto solve = [&](const std::vector<int>& columns, const std::vector<double>& values,
                           const std::vector<double>& b) {
        return runJob("cg", {load("starts", std::vector{0, 2, 4}), load("columns", columns), load("values", values),
                             load("b", b), save("x")});
    };
    ASSERT_EQ(solve({0, 1, 0, 1}, {4, 1, 1, 3}, {6, 7}).status, 0);
    expectSaved<double>("x", {1, 2}, 1e-12);
    ASSERT_EQ(solve({0, 1, 0, 1}, {4, 1, 1, 3}, {0, 0}).status, 0);
    expectSaved<double>("x", {0, 0}, 0);
    EXPECT_THAT(solve({0, 1, 0, 1}, {-4, 1, 1, -3}, {6, 7}).err, testing::HasSubstr("residual[0] is not a number"));
    EXPECT_THAT(solve({1, 2, 1, 2}, {4, 1, 1, 3}, {6, 7}).err, testing::HasSubstr("residual[0] is not a number"));
}

TEST_P(SampleJobFiles, HistogramOfTheShippedNumbers) {
    ASSERT_TRUE(succeeds("histogram", {save("counts"), save("edges")}));
    const std::vector<float> x = npyValues(shipped("histogram/x.npy"));
    const auto [low, high] = std::ranges::minmax(x);
    std::vector<double> counts(10);
    for (const double value : x)
        ++counts[std::min(9, static_cast<int>((value - low) / (high - low) * 10))];
    expectSaved<std::int64_t>("counts", counts, 0);
}

TEST_P(SampleJobFiles, HistogramOfOtherNumbers) {
    const auto count = [&](const std::vector<float>& x) {
        return succeeds("histogram", {load("x", x), "--set=bins=2", save("counts"), save("edges")});
    };
    ASSERT_TRUE(count({3, NAN, -1, 1, INFINITY, 2}));
    expectSaved("edges", {-1, 1, 3}, 0);
    expectSaved<std::int64_t>("counts", {1, 3}, 0);
    ASSERT_TRUE(count({7, 7}));
    expectSaved("edges", {6.5, 7, 7.5}, 0);
    expectSaved<std::int64_t>("counts", {0, 2}, 0);
    ASSERT_TRUE(count({-3e38F, -1e38F, 1e38F, 3e38F}));
    expectSaved<std::int64_t>("counts", {2, 2}, 0);
    ASSERT_TRUE(count({NAN}));
    expectSaved("edges", {0, 0.5, 1}, 0);
    expectSaved<std::int64_t>("counts", {0, 0}, 0);
}

} // namespace
} // namespace jcl::test
