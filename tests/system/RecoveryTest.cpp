// Real workers that are killed, frozen, drained, added, and stuck in a kernel.

#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/support/Eventually.h>
#include <tests/support/Executors.h>
#include <tests/support/Expect.h>
#include <tests/support/HeldPort.h>
#include <tests/support/TempFolder.h>

#include <sys/resource.h>

#include <csignal>
#include <numeric>
#include <thread>

namespace jcl::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Words = std::vector<std::uint32_t>;

class Recovering : public testing::Test {
protected:
    static constexpr std::size_t size = 300'000;

    [[nodiscard]] Job job(const std::string& kernel, const Buffer<std::uint32_t>& data) const {
        return Job(program.kernel(kernel)).range(data.size()).args(inOut(data, slice())).balance(even());
    }

    static Words after(int steps, std::size_t count = size) {
        Words words(count);
        std::iota(words.begin(), words.end(), 0U);
        for (int i = 0; i < steps; ++i)
            std::ranges::for_each(words, [](std::uint32_t& word) { word = (3 * word) + 1; });
        return words;
    }

    void advance(const Grid& grid, const Buffer<std::uint32_t>& data, int steps) const {
        for (int i = 1; i < steps; ++i)
            grid.submit(job("advance", data));
        grid.submit(job("advance", data)).get();
    }

    static bool isLost(const Grid& grid, std::size_t device) {
        return !grid.report().devices().at(device).lost().empty();
    }

    const launch::WorkerProcess& addReplaceable() { return cluster.add({.port = port.number()}); }

    /// Starts another in the place of the replaceable one, which was killed.
    void replace(const launch::WorkerProcess& worker) {
        system::awaitSignal(worker.pid());
        addReplaceable();
    }

    const HeldPort port;
    launch::LocalCluster cluster;
    const Program program = Program::fromSource(R"(
        kernel void advance(global uint* data) { data[get_global_id(0)] = 3 * data[get_global_id(0)] + 1; }
        kernel void crash(global uint* data) { data[((size_t)1 << 44) + data[0]] = 1; }
        kernel void forever(global volatile uint* data) { while (data[get_global_id(0)] == 0) {} }
        kernel void say(global uint* data) { printf("said %u\n", ++data[0]); }
        void count(size_t i, global const uint* data, jcl_object(ulong) sum) { jcl_fold(sum, 0, data[i]); })");
};

TEST_F(Recovering, DataThatOnlyAKilledOrFrozenWorkerHeldIsMadeAgain) {
    for (const int signal : {SIGKILL, SIGSTOP}) {
        launch::LocalCluster two;
        const launch::WorkerProcess& hasFailed = two.add();
        two.add();
        const Grid grid = Grid::open(two.options());
        const Buffer<std::uint32_t> data(after(0));
        advance(grid, data, 5);
        const std::vector<int> executors = executorsOf(hasFailed);
        testing::internal::CaptureStderr();
        for (const int process : executors)
            kill(process, SIGSTOP);
        grid.submit(job("advance", data)); // is lost with the worker, even if a checkpoint has just been taken
        if (signal == SIGKILL)
            kill(hasFailed.pid(), SIGKILL);

        const Buffer<std::uint64_t> sum(1);
        const Report report =
            grid.submit(Reduction(program, "count").range(size).args(in(data, slice()), reduce(sum, Operator::Sum)))
                .get();
        EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr(hasFailed.address() + ") is lost: "));
        for (const int process : signal == SIGSTOP ? executors : std::vector<int>())
            kill(process, SIGCONT); // it must not be heard any more
        advance(grid, data, 2);
        const Words summed = after(6);
        EXPECT_EQ(sum.read()[0], std::accumulate(summed.begin(), summed.end(), std::uint64_t{0}));
        EXPECT_TRUE(data.read() == after(8));
        EXPECT_NE(report.devices()[0].lost(), "");
        EXPECT_EQ(report.devices()[1].lost(), "");
        EXPECT_GE(grid.report().rollbacks(), 1U);
        EXPECT_GE(grid.report().redoneJobs(), 1U);
        EXPECT_NE(Team(grid).device(0), grid.devices()[0]);
    }
}

TEST_F(Recovering, NeedsNeitherMemoryThatWasTakenBackNorRoomInRam) {
    const launch::WorkerProcess& hasFailed = cluster.add();
    cluster.add();
    const Grid grid = Grid::open(cluster.options().set("checkpoint-memory", "0").set("shared-memory", "off"));
    const Buffer<std::uint32_t> data(size);
    {
        Words lent = after(0);
        const auto borrowed = Buffer<std::uint32_t>::borrow(lent);
        advance(grid, borrowed, 1);
        copy(borrowed, data);
        advance(grid, data, 1);
        borrowed.sync();
        std::ranges::fill(lent, 7);
    }
    kill(hasFailed.pid(), SIGKILL);
    ASSERT_TRUE(eventually([&] { return isLost(grid, 0); }));
    EXPECT_TRUE(data.read() == after(2));
    EXPECT_GE(grid.report().rollbacks() + grid.report().checkpoints(), 1U); // a slow machine may take one first
}

// Each executor has its own addresses, so these kernels never repeat their results.
TEST_F(Recovering, WhatWasReadStaysTrue) {
    const Program varying = Program::fromSource(R"(
        kernel void rounds(global uint* count, global uint* list, global uint* twin) {
            list[get_global_id(0)] = twin[get_global_id(0)] = (size_t)count >> 12;
        }
        kernel void appends(global uint* count, global uint* list, global uint* twin) {
            list[atomic_inc(count)] = twin[get_global_id(0)] = (size_t)count >> 12;
        }
        kernel void take(global const uint* list, global uint* out) { out[get_global_id(0)] = list[get_global_id(0)]; })");
    for (const std::string kernel : {"rounds", "appends"}) {
        launch::LocalCluster two;
        const launch::WorkerProcess& hasFailed = two.add();
        two.add();
        const Grid grid = Grid::open(two.options());
        const Buffer<std::uint32_t> count(1);
        const Buffer<std::uint32_t> list(size);
        const Buffer<std::uint32_t> twin(size);
        const Buffer<std::uint32_t> taken(size);
        grid.submit(Job(varying.kernel(kernel)).range(size).args(count, list, twin).on(grid.devices()[0]));
        const Words seen = list.read();
        for (const int process : executorsOf(hasFailed))
            kill(process, SIGSTOP);
        const Future taking =
            grid.submit(Job(varying.kernel("take")).range(size).args(list, taken).on(grid.devices()[0]));
        kill(hasFailed.pid(), SIGKILL);
        taking.get();
        EXPECT_GE(grid.report().rollbacks(), 1U);
        EXPECT_TRUE(list.read() == seen) << kernel;
        EXPECT_TRUE(taken.read() == seen) << kernel;
        EXPECT_TRUE(kernel == "rounds" || twin.read() == seen);
    }
}

TEST_F(Recovering, AWorkerThatCannotAllocateIsLeftOut) {
    const launch::WorkerProcess& poor = cluster.add();
    cluster.add();
    const Grid grid = Grid::open(cluster.options().set("shared-memory", "off")); // or it would allocate nothing
    advance(grid, Buffer<std::uint32_t>(size), 1);
    for (const int process : executorsOf(poor)) {
        rlim_t pages = 0;
        std::ifstream("/proc/" + std::to_string(process) + "/statm") >> pages;
        const rlimit limit{(pages * getpagesize()) + (40 << 20), RLIM_INFINITY};
        ASSERT_EQ(prlimit(process, RLIMIT_AS, &limit, nullptr), 0);
    }
    const Buffer<std::uint32_t> data(after(0, 32 << 20));
    advance(grid, data, 1);
    EXPECT_TRUE(data.read() == after(1, 32 << 20));
    EXPECT_GE(grid.report().rollbacks(), 1U);
}

TEST_F(Recovering, WhatWasPrintedIsNotPrintedAgain) {
    const launch::WorkerProcess& hasFailed = cluster.add();
    cluster.add();
    const Grid grid = Grid::open(cluster.options());
    const Buffer<std::uint32_t> data(1);
    testing::internal::CaptureStdout();
    grid.submit(job("say", data).on(grid.devices()[0])).get();
    kill(hasFailed.pid(), SIGKILL);
    grid.submit(job("say", data).on(grid.devices()[0])).wait();
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "said 1\nsaid 2\n");
}

TEST_F(Recovering, TheOnlyWorkerIsAwaitedButNotForEver) {
    const launch::WorkerProcess& first = addReplaceable();
    const Grid grid = Grid::open(cluster.options());
    const Grid hasty = Grid::open(cluster.options().set("patience", "1"));
    const Buffer<std::uint32_t> data(after(0));
    advance(grid, data, 2);
    for (const int executor : executorsOf(first)) // they outlive their worker by a moment
        kill(executor, SIGSTOP);
    kill(first.pid(), SIGKILL);
    const Future waiting = grid.submit(job("advance", data));
    EXPECT_ERROR(hasty.submit(job("advance", Buffer<std::uint32_t>(1))).get(), ConnectionError, first.address());
    EXPECT_FALSE(waiting.wait(0s));

    replace(first);
    EXPECT_EQ(waiting.get().devices().at(1).items(), size);
    EXPECT_TRUE(data.read() == after(3));
}

TEST_F(Recovering, AGridOpensWithoutAnAbsentWorkerAndTakesItAndAnAddedOneLater) {
    const launch::WorkerProcess& absent = addReplaceable();
    cluster.add();
    const Options options = cluster.options();
    kill(absent.pid(), SIGKILL);
    auto strict = std::jthread(
        [&] { EXPECT_ERROR(Grid::open(Options(options).set("require", "all")), ConnectionError, absent.address()); });
    testing::internal::CaptureStderr();
    const Grid grid = Grid::open(options);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("warning: worker " + absent.address()));
    strict.join();
    const std::vector<Device>& atFirst = grid.devices();

    replace(absent);
    const std::string added = cluster.add().address();
    EXPECT_EQ(grid.add(added).at(0).worker(), added);
    EXPECT_ERROR(grid.add(added), ArgumentError, "already");
    ASSERT_TRUE(eventually([&] { return grid.devices().size() == 3; }));
    const Buffer<std::uint32_t> data(after(0));
    advance(grid, data, 1);
    for (const DeviceReport& part : grid.submit(job("advance", data)).get().devices())
        EXPECT_GT(part.items(), 0U);
    EXPECT_TRUE(data.read() == after(2));
    EXPECT_EQ(atFirst.size(), 1U);
}

TEST_F(Recovering, AWorkerThatJoinsALocalGridCanBeLost) {
    const launch::WorkerProcess& worker = cluster.add();
    const Grid grid = Grid::local(cluster.options());
    const Buffer<std::uint32_t> data(after(0));
    grid.submit(job("advance", data));
    grid.submit(job("advance", data).on(grid.add(worker.address()))).get();
    kill(worker.pid(), SIGKILL);
    ASSERT_TRUE(eventually([&] { return isLost(grid, 1); }));
    EXPECT_TRUE(data.read() == after(2));
}

TEST_F(Recovering, AKernelThatCrashesFailsAloneAndByName) {
    cluster.add();
    const Grid bystander = Grid::open(cluster.options());
    const Grid grid = Grid::connect({cluster.workers()[0].address(), "local"}, cluster.options());
    const Buffer<std::uint32_t> theirs(after(0));
    const Buffer<std::uint32_t> earlier(after(0));
    const Buffer<std::uint32_t> victim(1);
    advance(bystander, theirs, 1);
    advance(grid, earlier, 2);
    EXPECT_ERROR(grid.submit(job("crash", victim).on(grid.devices()[0])).get(), DeviceError,
                 "kernel 'crash' crashed a device twice");
    EXPECT_ERROR((void)victim.read(), SpoiledError, "its executor crashed");
    advance(grid, earlier, 1);
    EXPECT_TRUE(earlier.read() == after(3));
    EXPECT_TRUE(theirs.read() == after(1));
    EXPECT_EQ(bystander.report().rollbacks(), 0U);
}

TEST_F(Recovering, AProgramThatCrashesTheCompilerIsABuildError) {
    cluster.add();
    const Grid grid = Grid::open(cluster.options());
    const Buffer<std::uint32_t> data(after(0));
    advance(grid, data, 1);
    const Program poison = Program::fromSource("#pragma clang __debug parser_crash\nkernel void k(global uint* x) {}");
    EXPECT_ERROR(grid.submit(Job(poison.kernel("k")).range(1).args(data)), BuildError, "keeps ending executors");
    EXPECT_TRUE(data.read() == after(1));
}

TEST_F(Recovering, ACancelOrATimeLimitStopsAnEndlessKernel) {
    const launch::WorkerProcess& worker = cluster.add();
    const int executor = executorsOf(worker).at(0);
    const Grid grid = Grid::open(cluster.options());
    const Buffer<std::uint32_t> earlier(after(0));
    advance(grid, earlier, 2);
    const Future endless = grid.submit(job("forever", Buffer<std::uint32_t>(1)));
    EXPECT_FALSE(endless.wait(300ms));
    endless.cancel();
    EXPECT_ERROR(endless.get(), CancelledError, "cancelled");
    EXPECT_TRUE(eventually([&] { return kill(executor, 0) != 0; }));
    EXPECT_ERROR(grid.submit(job("forever", Buffer<std::uint32_t>(1)).timeLimit(200ms)).get(), CancelledError,
                 "time limit of 0.2 s");
    EXPECT_TRUE(earlier.read() == after(2));
    EXPECT_ERROR(job("forever", earlier).timeLimit(-1s), ArgumentError, "time limit");
}

TEST_F(Recovering, ADrainedWorkerHandsOverItsDataAndEnds) {
    const launch::WorkerProcess& leaving = cluster.add();
    cluster.add();
    const Grid grid = Grid::open(cluster.options());
    const Buffer<std::uint32_t> data(after(0));
    advance(grid, data, 3);
    for (int i = 0; i < 40; ++i) {
        grid.submit(job("advance", data));
        if (i == 20)
            kill(leaving.pid(), SIGTERM);
    }
    EXPECT_EQ(system::awaitSignal(leaving.pid()), 0);
    EXPECT_TRUE(data.read() == after(43));
    EXPECT_THAT(grid.report().devices()[0].lost(), HasSubstr("asked to stop"));
    EXPECT_EQ(grid.report().rollbacks(), 0U);
}

TEST_F(Recovering, TurnedOffItFailsWhatALossTouches) {
    const launch::WorkerProcess& hasFailed = cluster.add();
    cluster.add();
    const Grid grid = Grid::open(cluster.options().set("recovery", "off"));
    const Future future = grid.submit(job("forever", Buffer<std::uint32_t>(1)).on(grid.devices()[0]));
    EXPECT_FALSE(future.wait(100ms));
    const std::vector<int> executors = executorsOf(hasFailed);
    kill(hasFailed.pid(), SIGKILL);
    EXPECT_ERROR(future.get(), ConnectionError, hasFailed.address());
    for (const int executor : executors) // a zombie has no program either
        EXPECT_TRUE(eventually([&] { return !std::filesystem::exists("/proc/" + std::to_string(executor) + "/exe"); }));
    const Buffer<std::uint32_t> data(after(0));
    advance(grid, data, 1);
    EXPECT_TRUE(data.read() == after(1));
}

TEST_F(Recovering, AWorkerRefusesClientsPastItsLimit) {
    cluster.add({.arguments = {"--clients=1"}});
    const Grid first = Grid::open(cluster.options());
    EXPECT_ERROR(Grid::open(cluster.options()), ConnectionError, "its setting 'clients' allows, 1");
}

TEST_F(Recovering, AWorkerThatCouldNotBeAddedCanBeAddedLater) {
    const std::string address = cluster.add({.arguments = {"--clients=1"}}).address();
    std::optional first(Grid::open(cluster.options()));
    const Grid grid = Grid::local(cluster.options());
    EXPECT_ERROR(grid.add(address), ConnectionError, "its setting 'clients' allows, 1");
    first.reset();
    EXPECT_TRUE(eventually([&] {
        try {
            return grid.add(address).size() == 1;
        } catch (const ConnectionError&) { // until the worker has seen the first client go
            return false;
        }
    }));
}

} // namespace
} // namespace jcl::test
