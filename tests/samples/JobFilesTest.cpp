#include <samples/common/Sample.h>
#include <tests/samples/Place.h>
#include <tests/samples/References.h>

#include <gmock/gmock.h>

#include <cstring>
#include <iterator>

namespace jcl::test {
namespace {

/// The values of a little-endian float32 .npy file of version 1, whose header is its first line.
std::vector<float> npyValues(const std::string& path) {
    std::ifstream stream(path, std::ios::binary);
    stream.exceptions(std::ios::failbit);
    std::string bytes;
    std::getline(stream.ignore(10), bytes);
    bytes.assign(std::istreambuf_iterator<char>(stream), {});
    std::vector<float> values(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), values.size() * sizeof(float));
    return values;
}

std::string shipped(const std::string& name) {
    return JCL_SOURCE_DIR "/samples/" + name;
}

class SampleJobFiles : public PlacedTest {
protected:
    /// Runs a sample's job with even shares, since the default policy would not split one so small.
    static auto runJob(const std::string& name, std::vector<std::string> flags) {
        flags.insert(flags.begin(), {"jcl", "run", shipped(name + "/" + name + ".json"), "--balance", "even"});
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

    void expectSaved(const std::string& buffer, const std::vector<double>& expected, double tolerance) const {
        ASSERT_FALSE(expected.empty());
        EXPECT_THAT(npyValues(file(buffer + ".npy")), testing::Pointwise(testing::DoubleNear(tolerance), expected))
            << buffer;
    }

    /// Writes a matrix, and returns the flag that loads it into a buffer.
    [[nodiscard]] std::string load(const std::string& buffer, const std::vector<float>& values,
                                   std::size_t rows) const {
        const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (" + std::to_string(rows) + ", " +
                                   std::to_string(values.size() / rows) + ")}\n";
        std::ofstream stream(file(buffer + ".npy"), std::ios::binary);
        stream << "\x93NUMPY\1" << '\0' << static_cast<char>(header.size()) << '\0' << header;
        stream.write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * 4);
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
    EXPECT_TRUE(isMandelbrot(sample::Picture::load(file("set.png")), 131, 101, {-0.65, 0.6, 2, 60}));
}

TEST_P(SampleJobFiles, BlurOfTheShippedPicture) {
    ASSERT_TRUE(succeeds("blur", {"--save=result=" + file("out.png")}));
    EXPECT_TRUE(
        isBlurred(sample::Picture::load(file("out.png")), sample::Picture::load(shipped("blur/picture.png")), 8));
}

TEST_P(SampleJobFiles, BlurOfPicturesSmallerThanItsRadius) {
    for (const sample::Picture& source : {noise(37, 5, 4), noise(1, 23, 1)}) {
        source.save(file("in.png"));
        ASSERT_TRUE(succeeds(
            "blur", {"--load=source=" + file("in.png"), "--save=result=" + file("out.png"), "--set=radius=6"}));
        EXPECT_TRUE(isBlurred(sample::Picture::load(file("out.png")), source, 6));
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
    ASSERT_TRUE(succeeds("nbody", {save("velocities"), save("moved")}));
    const std::vector<float> positions = npyValues(shipped("nbody/positions.npy"));
    const std::vector<float> before = npyValues(shipped("nbody/velocities.npy"));
    std::vector<double> velocities = accelerations(positions, 0.05);
    std::vector<double> moved(positions.size());
    for (std::size_t i = 0; i < positions.size(); ++i) {
        velocities[i] = before[i] + 0.1 * velocities[i];
        moved[i] = positions[i] + 0.1 * velocities[i];
    }
    expectSaved("velocities", velocities, 1e-5);
    expectSaved("moved", moved, 1e-5);
}

} // namespace
} // namespace jcl::test
