// Virtual devices of unlike members. A process has one grid, so each test runs in a process of its own.

#include <jcl/launch/LocalCluster.h>
#include <jcl/launch/Platforms.h>
#include <tests/support/NetworkCluster.h>
#include <tests/support/TempFolder.h>
#include <transport/Address.h>

#include <CL/opencl.hpp>
#include <gmock/gmock.h>

#include <csignal>
#include <fstream>
#include <thread>

namespace jcl::test {
namespace {

using testing::ContainsRegex;
using testing::Each;
using testing::HasSubstr;

void useVirtualDevice(const Options& cluster, const TempFolder& cache) {
    setenv("JCL_WORKERS", cluster.values().at("workers").c_str(), 1);
    setenv("JCL_KEY_FILE", cluster.values().at("key-file").c_str(), 1);
    setenv("JCL_SINGLE_DEVICE", "on", 1);
    setenv("JCL_EXPLAIN", "on", 1);
    launch::useJclOnly(cache.path());
}

/// Adds one to values of the type `real`, slowly enough that `explain` gives every member's estimate.
constexpr const char* nextKernel = R"(
    kernel void next(global real* x) {
        uint y = get_global_id(0);
        for (int i = 0; i < 4000000 / get_global_size(0); ++i) y = y * y + 12345;
        x[get_global_id(0)] += 1 + (y == 42);
    })";

/// A GPU without doubles, and a CPU with a sixteenth of its power or less, which defines the macro WEAK.
class UnlikeMembers {
public:
    explicit UnlikeMembers(const char* placement = "adaptive", bool weakIsOff = false) {
        gpu = _cluster
                  .add({.environment = {{"LD_PRELOAD", JCL_DISGUISE},
                                        {"DISGUISE", "plain"},
                                        {"POCL_MAX_PTHREAD_COUNT", "2"}}})
                  .pid();
        const int weak = startWeak(0);
        if (weakIsOff) {
            kill(weak, SIGKILL);
            system::awaitSignal(weak);
        }
        setenv("JCL_PLACEMENT", placement, 1);
        useVirtualDevice(_cluster.options(), _cache);
        testing::internal::CaptureStderr();
        context = cl::Context(CL_DEVICE_TYPE_ALL);
        warnings = testing::internal::GetCapturedStderr();
        queue = cl::CommandQueue(context);
        _buffer = cl::Buffer(context, 0, count * sizeof(float));
    }

    /// Returns the worker's process.
    int startWeak(std::uint16_t port) {
        return _cluster
            .add({.arguments = {"--cores=1"},
                  .environment = {{"POCL_EXTRA_BUILD_FLAGS", "-DWEAK"},
                                  {"LD_PRELOAD", JCL_DISGUISE},
                                  {"STALL_BUILDS", stallFile()}},
                  .port = port})
            .pid();
    }

    /// From now on, no build of the weak member ends.
    void stallWeak() const { ASSERT_TRUE(std::ofstream(stallFile())); }

    void releaseWeak() const { std::filesystem::remove(stallFile()); }

    /// `head` must define the type `real`.
    void build(const std::string& head) { _program = {context, head + nextKernel, true}; }

    /// Adds one to each value. Returns the driver's account of where that could run.
    std::string next() {
        testing::internal::CaptureStderr();
        cl::KernelFunctor<cl::Buffer>(_program, "next")({queue, count}, _buffer).wait();
        return testing::internal::GetCapturedStderr();
    }

    int roundsUntilWeakJoins() {
        int rounds = 1;
        for (; rounds < 600 && !testing::Value(next(), HasSubstr(addressOfWeak() + "): ")); ++rounds)
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        EXPECT_LT(rounds, 600);
        return rounds;
    }

    [[nodiscard]] std::vector<float> values() const {
        std::vector<float> all(count);
        queue.enqueueReadBuffer(_buffer, CL_TRUE, 0, count * sizeof(float), all.data());
        return all;
    }

    [[nodiscard]] std::string addressOfWeak() const { return _cluster.workers().back().address(); }

    int gpu = 0;
    std::string warnings; ///< As the grid opened.
    cl::Context context;
    cl::CommandQueue queue;

private:
    [[nodiscard]] std::string stallFile() const { return std::filesystem::path(_cache.path()) / "stall"; }

    static constexpr std::size_t count = 64;
    launch::LocalCluster _cluster;
    TempFolder _cache;
    cl::Buffer _buffer;
    cl::Program _program;
};

/// The process must print something that matches `said`.
void inOwnProcess(void (*test)(), const char* said = "") {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT((test(), std::exit(testing::Test::HasFailure() ? 1 : 0)), testing::ExitedWithCode(0), said);
}

constexpr const char* sameTextForBoth = "#ifdef WEAK\n#define UNUSED\n#endif\ntypedef float real;";

TEST(UnlikeMembersDeathTest, GiveKernelsTheExtensionsThatTheHostSees) {
    inOwnProcess([] {
        UnlikeMembers grid("round-robin");
        ASSERT_THAT(grid.context.getInfo<CL_CONTEXT_DEVICES>()[0].getInfo<CL_DEVICE_EXTENSIONS>(),
                    testing::Not(HasSubstr("fp64")));
        grid.build("#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif");
        for (int round = 0; round < 4; ++round)
            grid.next();
        EXPECT_THAT(grid.values(), Each(4.0F));
    });
}

TEST(UnlikeMembersDeathTest, AWeakOneJoinsBehindTheProgramAndBuildsWhatWasBuiltBefore) {
    inOwnProcess([] {
        UnlikeMembers grid;
        grid.build(sameTextForBoth);
        const int rounds = grid.roundsUntilWeakJoins();
        EXPECT_THAT(grid.values(), Each(static_cast<float>(rounds)));
    });
}

TEST(UnlikeMembersDeathTest, TheReportNamesOneThatJoinsLateAndCannotBuild) {
    const auto test = [] {
        setenv("JCL_REPORT", "on", 1);
        UnlikeMembers grid;
        grid.build("#ifndef WEAK\ntypedef float real;\n#endif");
        std::vector<cl::ImageFormat> formats;
        grid.context.getSupportedImageFormats(0, CL_MEM_OBJECT_IMAGE2D, &formats); // which waits for all members
        grid.next();
    };
    inOwnProcess(test, "none on device 1: [^\n]*(cannot build|still building) the program");
}

TEST(UnlikeMembersDeathTest, OneThatIsSlowToBuildOrToTellItsMacrosHoldsUpNothing) {
    inOwnProcess([] {
        UnlikeMembers grid;
        grid.build(sameTextForBoth);
        const int rounds = grid.roundsUntilWeakJoins();
        grid.stallWeak();
        for (const std::string macro : {"FIRST", "SECOND"}) {
            grid.build("#ifndef " + macro + "\ntypedef float real;\n#endif");
            grid.next();
        }
        EXPECT_THAT(grid.values(), Each(static_cast<float>(rounds + 2)));
    });
}

TEST(UnlikeMembersDeathTest, AWeakOneStandsInAtOnce) {
    inOwnProcess([] {
        UnlikeMembers grid;
        grid.build(sameTextForBoth);
        grid.next();
        kill(grid.gpu, SIGKILL);
        system::awaitSignal(grid.gpu);
        grid.next();
        EXPECT_THAT(grid.values(), Each(2.0F));
    });
}

TEST(UnlikeMembersDeathTest, AWeakOneRunsWhatOnlyItCanBuild) {
    inOwnProcess([] {
        UnlikeMembers grid;
        grid.build("#ifdef WEAK\ntypedef float real;\n#endif");
        grid.next();
        EXPECT_THAT(grid.values(), Each(1.0F));
    });
}

TEST(UnlikeMembersDeathTest, ASlowOneRunsWhatOnlyItCanBuild) {
    inOwnProcess([] {
        UnlikeMembers grid;
        grid.build(sameTextForBoth);
        const int rounds = grid.roundsUntilWeakJoins();
        grid.stallWeak();
        grid.build("#ifndef FIRST\ntypedef float real;\n#endif");
        const std::jthread releasing([&] {
            std::this_thread::sleep_for(std::chrono::seconds(3));
            grid.releaseWeak();
        });
        grid.build("#if defined WEAK && !defined SECOND\ntypedef float real;\n#endif");
        grid.next();
        EXPECT_THAT(grid.values(), Each(static_cast<float>(rounds + 1)));
    });
}

TEST(UnlikeMembersDeathTest, AWorkerThatIsOffIsNotWaitedForAndJoinsOnceItRuns) {
    inOwnProcess([] {
        UnlikeMembers grid("adaptive", true);
        EXPECT_THAT(grid.warnings, HasSubstr(grid.addressOfWeak() + ": no worker has answered at that address yet"));
        grid.build(sameTextForBoth);
        grid.next();
        grid.startWeak(transport::Address::parse(grid.addressOfWeak(), 0).port);
        const int rounds = 1 + grid.roundsUntilWeakJoins();
        EXPECT_THAT(grid.values(), Each(static_cast<float>(rounds)));
    });
}

TEST(GpuMembersDeathTest, ComeToSplitAndMergeWithASecondBuild) {
    inOwnProcess([] {
        constexpr int count = 1 << 14;
        launch::LocalCluster cluster;
        for (int worker = 0; worker < 2; ++worker)
            cluster.add({.environment = {{"LD_PRELOAD", JCL_DISGUISE}, {"POCL_MAX_PTHREAD_COUNT", "1"}}});
        const TempFolder cache;
        useVirtualDevice(cluster.options(), cache);
        const cl::Context context(CL_DEVICE_TYPE_ALL);
        cl::CommandQueue queue(context);
        cl::KernelFunctor<cl::Buffer> scatter({context, R"(kernel void scatter(global int* to) {
            int x = 1;
            for (int i = 0; i < 500; ++i) x = (x + get_global_id(0)) * 3 % (get_global_size(0) + 1);
            to[get_global_id(0) * 5 % get_global_size(0)] += x < 20000; })", // no compiler can drop the loop
                                               true},
                                              "scatter");
        std::vector<int> values(count);
        const cl::Buffer buffer(context, values.begin(), values.end(), false);
        int rounds = 0;
        for (int splittable = 0; splittable < 5 && rounds < 3000; ++rounds) {
            testing::internal::CaptureStderr();
            scatter({queue, count, 64}, buffer).wait();
            splittable += testing::internal::GetCapturedStderr().empty() ? 1 : 0; // it tells only of whole kernels
        }
        EXPECT_LT(rounds, 3000);
        cl::copy(queue, buffer, values.begin(), values.end());
        EXPECT_THAT(values, Each(rounds));
    });
}

TEST(MembersDeathTest, FillBuffersThemselvesIfTheProgramGivesOneByteThroughout) {
    const auto test = [] {
        constexpr std::size_t count = 250'000;
        launch::LocalCluster cluster;
        cluster.add({});
        cluster.add({});
        const TempFolder cache;
        useVirtualDevice(cluster.options(), cache);
        setenv("JCL_SHARED_MEMORY", "off", 1);
        setenv("JCL_SPLIT", "never", 1); // if inference were late, a split's first chunks would count as writing all
        setenv("JCL_REPORT", "on", 1);
        const cl::Context context(CL_DEVICE_TYPE_ALL);
        cl::CommandQueue queue(context);
        std::vector<cl_uchar> zeros(count);
        std::vector<cl_uchar> threes(count, 3);
        std::vector<cl_uchar> mixed(count);
        mixed.back() = 4;
        const auto created = [&](std::vector<cl_uchar>& bytes) {
            return cl::Buffer(context, CL_MEM_COPY_HOST_PTR, count, bytes.data());
        };
        const auto written = [&](std::vector<cl_uchar>& before, const std::vector<cl_uchar>& bytes) {
            const cl::Buffer buffer = created(before);
            queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, count, bytes.data());
            return buffer;
        };
        const cl::Buffer sums = created(zeros);
        cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, cl::Buffer, cl::Buffer> add(
            {context, R"(kernel void add(global uchar* a, global uchar* b, global uchar* c, global uchar* d,
                                         global uchar* sums) {
                size_t i = get_global_id(0);
                sums[i] += a[i] + 2 * b[i] + c[i] + d[i]; })",
             true},
            "add");
        add({queue, count}, created(threes), written(mixed, threes), written(threes, zeros), written(threes, mixed),
            sums);

        // The bytes of a write are those that an earlier read puts there.
        const cl::Buffer copy(context, 0, count);
        queue.enqueueReadBuffer(sums, CL_FALSE, 0, count, threes.data());
        queue.enqueueWriteBuffer(copy, CL_FALSE, 0, count, threes.data());
        std::vector<cl_uchar> seen(count);
        queue.enqueueReadBuffer(copy, CL_TRUE, 0, count, seen.data());
        std::vector<cl_uchar> expected(count, 9);
        expected.back() = 13;
        EXPECT_TRUE(seen == expected);
    };
    inOwnProcess(test, "'a' moved 0 bytes\n  'b' moved 0 bytes\n  'c' moved 0 bytes\n  'd' moved 0.25 MB");
}

TEST(FarMembersDeathTest, DoNotEndABuildThatAnEqualNearOneIsStillMaking) {
    if (const auto obstacle = Network::obstacle())
        GTEST_SKIP() << *obstacle;
    inOwnProcess([] {
        const TempFolder cache;
        const std::filesystem::path stall = std::filesystem::path(cache.path()) / "stall";
        const NetworkCluster cluster({{.environment = {{"LD_PRELOAD", JCL_DISGUISE}, {"STALL_BUILDS", stall}}}, {}}, 1);
        useVirtualDevice(cluster.options(), cache);
        const cl::Context context(CL_DEVICE_TYPE_ALL);
        std::vector<cl::ImageFormat> formats;
        context.getSupportedImageFormats(0, CL_MEM_OBJECT_IMAGE2D, &formats); // which waits for all members
        ASSERT_TRUE(std::ofstream(stall));
        const std::jthread releasing([&] {
            std::this_thread::sleep_for(std::chrono::seconds(3));
            std::filesystem::remove(stall);
        });
        const cl::Program program(context, "kernel void next(global int* x) { *x += 1; }", true);
        EXPECT_FALSE(exists(stall));
    });
}

TEST(FarMembersDeathTest, AreNotWaitedForAndJoinOnceTheyCanBeReached) {
    for (const auto check : {Network::obstacle, Network::obstacleToDropping})
        if (const auto obstacle = check())
            GTEST_SKIP() << *obstacle;
    inOwnProcess([] {
        const NetworkCluster cluster({{}, {}}, 1);
        cluster.network().closePorts(1, 7421, 7920); // those of its executors
        const TempFolder cache;
        useVirtualDevice(cluster.options(), cache);
        testing::internal::CaptureStderr();
        const cl::Context context(CL_DEVICE_TYPE_ALL);
        EXPECT_EQ(testing::internal::GetCapturedStderr(), "") << "it would have given up after some seconds";

        testing::internal::CaptureStderr();
        const cl::Program program(context, std::string("typedef int real;") + nextKernel, true);
        cl::CommandQueue queue(context);
        int count = 0;
        const cl::Buffer buffer(context, CL_MEM_COPY_HOST_PTR, sizeof count, &count);
        std::string said;
        int rounds = 0;
        const auto runUntilItSays = [&](const std::string& text) {
            for (const int last = rounds + 600; rounds < last && !testing::Value(said, ContainsRegex(text)); ++rounds) {
                cl::KernelFunctor<cl::Buffer>(program, "next")({queue, 1}, buffer).wait();
                std::this_thread::sleep_for(std::chrono::milliseconds(100));
                said += testing::internal::GetCapturedStderr();
                testing::internal::CaptureStderr();
            }
            EXPECT_THAT(said, ContainsRegex(text));
        };
        runUntilItSays("the ports that the worker prints must be open; going on without it");
        cluster.network().heal();
        runUntilItSays(cluster.worker(1).address() + "[)]: [0-9]");
        testing::internal::GetCapturedStderr();
        queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof count, &count);
        EXPECT_EQ(count, rounds);
    });
}

} // namespace
} // namespace jcl::test
