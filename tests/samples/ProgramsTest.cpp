#include <samples/common/Sample.h>
#include <tests/samples/Place.h>
#include <tests/samples/References.h>

#include <gmock/gmock.h>

#include <filesystem>

namespace jcl::test {
namespace {

using testing::HasSubstr;

class SamplePrograms : public PlacedTest {
protected:
    /// Expects the program to succeed, list the devices of this place, and end with `verdict`. Returns its output.
    static std::string expectSuccess(const std::vector<std::string>& words, const std::string& verdict) {
        const auto result = run(words);
        EXPECT_EQ(result.status, 0) << result.err;
        EXPECT_THAT(result.out, testing::ContainsRegex(GetParam() == Place::InProcess
                                                           ? R"(% .*\(local\))"
                                                           : R"(% .*\(127\.0\.0\.1:.*% .*\(127\.0\.0\.1:)"));
        EXPECT_THAT(result.out, testing::EndsWith(verdict + "\n"));
        return result.out;
    }
};

INSTANTIATE_TEST_SUITE_P(, SamplePrograms, testing::Values(Place::InProcess, Place::OnTwoWorkers),
                         testing::PrintToStringParamName());

// These compare their own results with plain C++, through sample::check.

TEST_P(SamplePrograms, Saxpy) {
    expectSuccess({"sample-saxpy", "10007"}, "All 10007 elements are right.");
}

TEST_P(SamplePrograms, Matmul) {
    expectSuccess({"sample-matmul", "67", "139", "45"}, "All 67 rows are right.");
    expectSuccess({"sample-matmul", "1"}, "All 1 rows are right.");
}

TEST_P(SamplePrograms, BlackScholes) {
    expectSuccess({"sample-blackscholes", "10007"}, "All 10007 options are right.");
}

TEST_P(SamplePrograms, Nbody) {
    const std::string out = expectSuccess({"sample-nbody", "263", "15"}, "The 88 bodies checked are right.");

    // The program checks only its last step; the energy depends on them all.
    std::vector<float> positions = sample::randomValues(4 * 263, -1, 1, 1);
    for (std::size_t i = 3; i < positions.size(); i += 4)
        positions[i] = (1 + positions[i]) / 263;
    const Bodies bodies = moved(positions, std::vector<float>(positions.size()), 15);
    double energy = 0;
    for (std::size_t i = 0; i < positions.size(); ++i)
        energy += positions[i / 4 * 4 + 3] * bodies.velocities[i] * bodies.velocities[i] / 2;
    const std::string label = "The kinetic energy is ";
    ASSERT_THAT(out, HasSubstr(label));
    EXPECT_NEAR(std::stod(out.substr(out.find(label) + label.size())), energy, 1e-4 * energy);
}

TEST_P(SamplePrograms, Cg) {
    expectSuccess({"sample-cg", "23"}, "All 529 equations hold.");
    expectSuccess({"sample-cg", "1"}, "All 1 equations hold.");
}

TEST_P(SamplePrograms, Collectives) {
    expectSuccess({"sample-collectives", "10007"}, "All 10007 frequencies of each device are right.");
}

// These leave pictures.

TEST_P(SamplePrograms, Heat) {
    expectSuccess({"sample-heat", file("heat.png"), "53", "31", "171"}, "Saved " + file("heat.png"));
    EXPECT_TRUE(isHeated(loadPicture(file("heat.png")), 53, 31, 171));
}

TEST_P(SamplePrograms, Mandelbrot) {
    expectSuccess({"sample-mandelbrot", file("set.png"), "161", "97", "100"}, "Saved " + file("set.png"));
    EXPECT_TRUE(isMandelbrot(loadPicture(file("set.png")), 161, 97, {-0.65, 0, 4.2, 100}));
}

TEST_P(SamplePrograms, Blur) {
    const Picture source = noise(53, 41, 3);
    source.save(file("in.png"));
    expectSuccess({"sample-blur", file("in.png"), file("out.png"), "3"}, "Saved " + file("out.png"));
    EXPECT_TRUE(isBlurred(loadPicture(file("out.png")), source, 3));
}

TEST(SampleFailures, AWrongResultIsNamed) {
    EXPECT_NO_THROW(sample::check("y", 7, 1.05, 1, 0.1));
    EXPECT_THAT([] { sample::check("y", 7, 0.8, 1, 0.1); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("y[7] is 0.8")));
    EXPECT_THROW(sample::check("y", 7, std::nan(""), 1, 0.1), std::runtime_error);
}

TEST(SampleFailures, AWrongCommandLineGetsTheUsage) {
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{"saxpy", "0"}, "'0' is not a whole number from 1"},
        {{"saxpy", "1", "2"}, "too many arguments"},
        {{"matmul", "8", "-8"}, "'-8' is not"},
        {{"blackscholes", "1e3"}, "'1e3' is not"},
        {{"nbody", "99999999999999999999"}, "'99999999999999999999' is not"},
        {{"mandelbrot", "--width"}, "unknown flag --width"},
        {{"blur", "in.png"}, "one to write"}};
    for (auto [words, message] : cases) {
        const std::string program = "sample-" + words[0];
        words[0] = JCL_BIN_DIR "/" + program;
        const auto result = runCommand(words);
        EXPECT_EQ(result.status, 2) << program;
        EXPECT_THAT(result.err, testing::AllOf(HasSubstr(message), HasSubstr("usage: " + program)));
    }
}

TEST(SampleFailures, AnUnreadablePictureIsNamed) {
    TempFolder folder;
    const std::string source = folder.write("notes.png", "no picture");
    const auto result = runCommand({JCL_BIN_DIR "/sample-blur", source, source + ".png"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr(source + ": cannot be read as a picture"));
    EXPECT_FALSE(std::filesystem::exists(source + ".png"));
}

TEST(SampleFailures, APngIsNotSavedUnderAnotherEnding) {
    const TempFolder folder;
    const auto result = runCommand({JCL_BIN_DIR "/sample-mandelbrot", folder.path() / "set.jpg", "8", "8"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("must end in .png"));
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(SampleFailures, AnUnwritablePictureLeavesNoDraft) {
    TempFolder folder;
    const std::string output = std::string(folder.path()) + "/taken.png";
    std::filesystem::create_directory(output);
    const auto result = runCommand({JCL_BIN_DIR "/sample-mandelbrot", output, "8", "8"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("cannot write the picture " + output));
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

} // namespace
} // namespace jcl::test
