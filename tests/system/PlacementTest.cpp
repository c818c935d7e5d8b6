// Jobs that run whole on real workers, and the history on disk.

#include <jcl/engine/HistoryFiles.h>
#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/support/Eventually.h>
#include <tests/support/Expect.h>
#include <tests/support/TempFolder.h>

#include <cmath>
#include <fstream>
#include <thread>

#include <sys/resource.h>

namespace jcl::test {
namespace {

using engine::HistoryFiles;
using testing::HasSubstr;
using testing::Not;

constexpr std::uint64_t fixtureTime = 1'798'000'000;

class Placed : public testing::Test {
protected:
    Placed() {
        cluster.add();
        cluster.add();
    }

    [[nodiscard]] Grid open(const std::string& history = "on") const {
        return Grid::open(cluster.options().set("history", history).set("cache", cache.path()));
    }

    /// While `*x` is 0, it never ends.
    [[nodiscard]] Job job(std::uint32_t first = 1) const {
        return Job(kernel).range(1).args(inOut(Buffer<std::uint32_t>(std::vector{first})));
    }

    launch::LocalCluster cluster;
    TempFolder cache;
    const Kernel kernel =
        Program::fromSource("kernel void k(volatile global uint* x) { while (*x == 0) {} }").kernel("k");
};

TEST_F(Placed, ASecondGridKnowsWhatTheFirstMeasuredUnlessThatIsDamaged) {
    const auto firstOn = [&](const Grid& grid) {
        return grid.submit(job().on(grid.devices()[0])).get().devices()[0].predictedSeconds();
    };
    EXPECT_EQ(firstOn(open("off")), 0);
    EXPECT_FALSE(std::filesystem::exists(cache.path() / "history-1"));
    EXPECT_EQ(firstOn(open()), 0);
    EXPECT_GT(firstOn(open()), 0);
    EXPECT_EQ(firstOn(open("off")), 0);

    const std::filesystem::path file = std::filesystem::directory_iterator(cache.path() / "history-1")->path();
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    const rlimit none{0, files.rlim_max};
    testing::internal::CaptureStderr();
    setrlimit(RLIMIT_NOFILE, &none);
    std::ignore = engine::HistoryFiles(cache.path()).load({std::stoull(file.filename(), nullptr, 16)}, 0);
    setrlimit(RLIMIT_NOFILE, &files);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("Too many open files"));

    std::filesystem::resize_file(file, 40);
    testing::internal::CaptureStderr();
    EXPECT_EQ(firstOn(open()), 0);
    EXPECT_GT(firstOn(open()), 0);
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "jcl: warning: the history in " + file.string() + " is damaged; going on without it\n");
}

TEST_F(Placed, AJobAvoidsTheDeviceThatAnotherClientKeepsBusy) {
    const Grid grid = open();
    for (int i = 0; i < 6; ++i)
        EXPECT_GT(grid.submit(job().balance(roundRobin())).get().devices()[i % 2].items(), 0U);
    const Grid hog = open("off");
    const Future endless = hog.submit(job(0).on(hog.devices()[0]));
    const auto avoided = [&] {
        int times = 0;
        for (int i = 0; i < 4; ++i)
            times += grid.submit(job().balance(shortestQueue())).get().devices()[1].items() > 0 ? 1 : 0;
        return times == 4;
    };
    EXPECT_TRUE(eventually(avoided)); // once the news has come
    const std::string why = grid.submit(job()).get().placement();
    EXPECT_THAT(why, HasSubstr("kernel 'k' went to "));
    EXPECT_THAT(why, Not(HasSubstr("a guess")));
    endless.cancel();
}

protocol::ProgramHistory pastOf(const std::string& kernel, double cost) {
    return {{7}, {{kernel, "device", {{{1.5, 2}, cost, 3}}, 0.25}}};
}

TEST(HistoryOnDisk, ThatOfFormatOneStillOpens) {
    const protocol::ProgramHistory past = HistoryFiles(JCL_SOURCE_DIR "/tests/system/fixtures").load({7}, fixtureTime);
    ASSERT_EQ(past.kernels.size(), 2U);
    const protocol::KernelHistory& second = past.kernels[1];
    EXPECT_EQ(std::tuple(second.kernel, second.device, second.secondsElsewhere), std::tuple("second", "device", 0.25));
    ASSERT_EQ(second.samples.size(), 1U);
    EXPECT_THAT(second.samples[0].point, testing::ElementsAre(1.5, 2));
    EXPECT_EQ(std::tuple(second.samples[0].cost, second.samples[0].runs), std::tuple(-12.5, 3U));
}

TEST(HistoryOnDisk, ForgetsWhatIsOld) {
    const TempFolder cache;
    const HistoryFiles files(cache.path());
    constexpr std::uint64_t day = std::uint64_t{24} * 3600;
    files.merge(pastOf("first", -9), fixtureTime);
    files.merge(pastOf("second", -12.5), fixtureTime + (20 * day));
    EXPECT_EQ(files.load({7}, fixtureTime + (29 * day)).kernels.size(), 2U);
    EXPECT_THAT(files.load({7}, fixtureTime + (31 * day)).kernels,
                testing::ElementsAre(testing::Field(&protocol::KernelHistory::kernel, "second")));
}

TEST(HistoryOnDisk, ManyWritersAtOnceLoseNothing) {
    const TempFolder cache;
    testing::internal::CaptureStderr();
    std::vector<std::jthread> writers;
    writers.reserve(4);
    for (int writer = 0; writer < 4; ++writer) {
        writers.emplace_back([&, writer] {
            for (int i = 0; i < 10; ++i) {
                HistoryFiles(cache.path()).merge(pastOf(std::to_string((10 * writer) + i), -9), fixtureTime);
                EXPECT_GT(HistoryFiles(cache.path()).load({7}, fixtureTime).kernels.size(),
                          static_cast<std::size_t>(i));
            }
        });
    }
    writers.clear();
    EXPECT_EQ(HistoryFiles(cache.path()).load({7}, fixtureTime).kernels.size(), 40U);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(HistoryOnDisk, AnyChangedByteOrSenselessNumberIsNoticed) {
    const TempFolder cache;
    const HistoryFiles files(cache.path());
    const auto isDropped = [&] {
        testing::internal::CaptureStderr();
        const bool empty = files.load({7}, fixtureTime).kernels.empty();
        return !testing::internal::GetCapturedStderr().empty() && empty && !std::filesystem::exists(files.pathOf({7}));
    };
    files.merge(pastOf("k", std::nan("")), fixtureTime);
    EXPECT_TRUE(isDropped());
    files.merge(pastOf("k", -9), fixtureTime);
    const std::string sound = readFile(files.pathOf({7}));
    EXPECT_FALSE(isDropped());
    for (std::size_t at = 0; at < sound.size(); ++at) {
        std::ofstream(files.pathOf({7})) << sound.substr(0, at);
        EXPECT_TRUE(isDropped()) << at;
        std::ofstream(files.pathOf({7})) << sound.substr(0, at) << static_cast<char>(sound[at] ^ 4)
                                         << sound.substr(at + 1);
        EXPECT_TRUE(isDropped()) << at;
    }
}

} // namespace
} // namespace jcl::test
