// The samples' kernels split as well with no slices declared as with them.

#include <tests/compiler/Workers.h>
#include <tests/support/RunCommand.h>
#include <tests/support/TempFolder.h>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>
#include <regex>

namespace jcl::test {
namespace {

std::vector<std::uint64_t> figuresIn(const std::string& json, const std::string& names) {
    const std::regex figure("\"(?:" + names + ")\" *: *([0-9]+)");
    std::vector<std::uint64_t> figures;
    for (std::sregex_iterator match(json.begin(), json.end(), figure); match != std::sregex_iterator(); ++match)
        figures.push_back(std::stoull((*match)[1]));
    return figures;
}

void expectFewBytesMore(const std::string& name, std::uint64_t inferred, std::uint64_t declared) {
    fmt::print("{}: {} bytes inferred, {} declared\n", name, inferred, declared);
    EXPECT_GT(declared, 0U);
    EXPECT_LE(inferred, declared + (declared / 10)) << name;
}

class UndeclaredSamples : public testing::TestWithParam<std::vector<std::string>> {};

TEST_P(UndeclaredSamples, SplitAlikeAndSaveTheSame) {
    const std::string& name = GetParam().front();
    const TempFolder folder;
    std::filesystem::copy(JCL_SOURCE_DIR "/samples/" + name, folder.path());
    const std::string declared = readFile(folder.path() / (name + ".json"));
    // The row starts of a "ranges" have to be declared.
    const std::regex sliced(R"re(\{"\w+": (?!"starts")("\w+"), "(slice|perGroup)"[^}]*\})re");
    ASSERT_TRUE(std::regex_search(declared, sliced));

    std::vector<std::tuple<std::vector<std::uint64_t>, std::map<std::string, std::string>>> outcomes;
    std::vector<std::uint64_t> bytes;
    for (const std::string& text : {declared, std::regex_replace(declared, sliced, "$1")}) {
        const Options options = threeWorkers().options();
        std::vector<std::string> words{std::string(JCL_BIN_DIR "/jcl"),
                                       "run",
                                       folder.write("job.json", text),
                                       "--json",
                                       "--balance=even",
                                       "--recovery=off",
                                       "--shared-memory=off"};
        words.insert(words.end(), GetParam().begin() + 1, GetParam().end());
        const CommandResult result = runCommand(
            words, {{"JCL_WORKERS", options.values().at("workers")}, {"JCL_KEY_FILE", threeWorkers().keyFile()}});
        ASSERT_EQ(result.status, 0) << result.err;
        auto& [items, files] =
            outcomes.emplace_back(figuresIn(result.out, "items"), std::map<std::string, std::string>());
        for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
            if (file.path().filename().string().starts_with("result"))
                files[file.path()] = readFile(file.path());
        }
        EXPECT_THAT(items, testing::ElementsAre(testing::Gt(0), testing::Gt(0), testing::Gt(0)));
        EXPECT_FALSE(files.empty());
        const std::vector<std::uint64_t> moved = figuresIn(result.out, "bytes_in|bytes_out");
        bytes.push_back(std::accumulate(moved.begin(), moved.end(), std::uint64_t{0}));
    }
    EXPECT_TRUE(std::get<1>(outcomes[0]) == std::get<1>(outcomes[1]));
    EXPECT_EQ(std::get<0>(outcomes[0]), std::get<0>(outcomes[1]));
    expectFewBytesMore(name, bytes[1], bytes[0]);
}

using Words = std::vector<std::string>;
INSTANTIATE_TEST_SUITE_P(JobFiles, UndeclaredSamples,
                         testing::Values(Words{"saxpy"}, Words{"blackscholes"}, Words{"blur"}, Words{"matmul"},
                                         Words{"histogram"}, Words{"cg"}, Words{"nbody", "--set=steps=4"},
                                         Words{"heat", "--set=steps=20", "--set=frame=10"},
                                         Words{"mandelbrot", "--set=width=320", "--set=height=200"}),
                         [](const auto& info) { return info.param.front(); });

TEST(UndeclaredReductions, SplitAlike) {
    constexpr std::size_t count = 3000;
    constexpr std::size_t block = 5 * 16;
    const Program kmeans = Program::fromFile(JCL_SOURCE_DIR "/samples/kmeans/kmeans.cl", "-DD=3 -DK=4");
    const Program pca = Program::fromFile(JCL_SOURCE_DIR "/samples/pca/pca.cl", "-DD=5 -DROWS=16");
    const auto floats = [](std::size_t size) { return Buffer<float>(std::vector<float>(size, 1)); };
    const auto sum = [&](std::size_t size) { return reduce(floats(size), Operator::Sum); };
    std::map<std::string, std::vector<std::uint64_t>> bytes;
    for (const bool declared : {true, false}) {
        const auto sliced = [&](auto mode, const AnyBuffer& buffer, std::size_t size) {
            return declared ? mode(buffer, slice(size)) : Argument(buffer);
        };
        const auto points = [&] { return sliced(in, floats(3 * count), 3); };
        const auto blocks = [&] { return sliced(in, floats(block * count), block); };
        for (Job job : std::vector<Job>{
                 Reduction(kmeans, "assign")
                     .args(points(), in(floats(48)), sum(12), reduce(Buffer<std::uint64_t>(4), Operator::Sum), sum(1)),
                 Reduction(kmeans, "label")
                     .args(points(), in(floats(48)), sliced(overwrite, Buffer<int>(std::vector(count, 1)), 1),
                           sliced(overwrite, floats(count), 1), sum(1)),
                 Reduction(kmeans, "farthest")
                     .args(sliced(in, floats(count), 1), reduce(Buffer<std::int64_t>(1), Operator::ArgMax)),
                 Reduction(pca, "sumColumns").args(blocks(), sum(5)),
                 Reduction(pca, "sumProducts").args(blocks(), sum(15)),
                 Job(pca.kernel("centre"))
                     .args(sliced(inOut, floats(block * count), block), in(floats(5)), (16 * count) - 3)}) {
            const Report report = gridOfThree().submit(job.range(count).balance(even())).get();
            EXPECT_EQ(devicesUsedIn(report), 3) << job.kernel().name();
            bytes[job.kernel().name()].push_back(bytesMovedIn(report));
        }
    }
    for (const auto& [name, moved] : bytes)
        expectFewBytesMore(name, moved[1], moved[0]);
}

} // namespace
} // namespace jcl::test
