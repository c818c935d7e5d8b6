// A client that is suspended, forks, cannot print or has few descriptors.

#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/support/Eventually.h>
#include <tests/support/Executors.h>
#include <tests/support/Expect.h>
#include <tests/support/Suspend.h>
#include <tests/support/TempFolder.h>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <future>
#include <thread>

namespace jcl::test {
namespace {

using namespace std::chrono_literals;

class Client : public testing::Test {
protected:
    [[nodiscard]] Job job(const std::string& kernel, const Buffer<int>& data) const {
        return Job(program.kernel(kernel)).range(data.size()).args(data);
    }

    launch::LocalCluster cluster;
    const Program program = Program::fromSource(R"(
        kernel void add(global int* data) { ++data[get_global_id(0)]; }
        kernel void say(global int* data) { printf("said\n"); })");
};

// With JCL_TEST_CASES the stop outlasts TCP's patience with a peer that does not read.
TEST_F(Client, LosesNothingWhileItIsSuspended) {
    const launch::WorkerProcess& worker = cluster.add();
    const Grid grid = Grid::open(cluster.options().set("recovery", "off"));
    const Buffer<int> data(16 << 20);
    grid.submit(job("add", data)).get();
    const std::vector<int> executors = executorsOf(worker);
    for (const int process : executors)
        kill(process, SIGSTOP);
    const Future limited = grid.submit(job("add", data).timeLimit(4s));
    auto reading = std::async(std::launch::async, [&] { return data.read(); });
    std::this_thread::sleep_for(700ms); // so that a heartbeat is unanswered
    suspend(std::getenv("JCL_TEST_CASES") != nullptr ? 50 : 5, executors);
    EXPECT_NO_THROW(limited.get());
    EXPECT_TRUE(reading.get() == std::vector(data.size(), 2));
    EXPECT_EQ(grid.report().devices()[0].lost(), "");
}

TEST_F(Client, GivesAForkedChildErrorsAndLetsItEnd) {
    cluster.add();
    for (const Options& options : {cluster.options(), Options().set("workers", "local")}) {
        std::optional grid = Grid::open(options);
        std::vector<int> lent(1000);
        std::optional data = Buffer<int>::borrow(lent);
        grid->submit(job("add", *data)).get();
        const pid_t child = fork();
        if (child == 0) {
            alarm(20);
            EXPECT_ERROR(grid->submit(job("add", *data)), Error, "forked");
            EXPECT_ERROR((void)data->read(), Error, "forked");
            data.reset();
            grid.reset();
            _exit(HasFailure() ? 1 : 0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0);
        grid->submit(job("add", *data)).get();
        EXPECT_EQ(data->read(), std::vector(1000, 2));
    }
}

TEST_F(Client, EndsItsExecutorsThoughAForkedChildLives) {
    const launch::WorkerProcess& worker = cluster.add();
    std::optional grid = Grid::open(cluster.options());
    grid->submit(job("add", Buffer<int>(1))).get();
    const pid_t child = fork();
    if (child == 0)
        _exit(static_cast<int>(sleep(60)));
    const std::vector<int> executors = executorsOf(worker); // of which one may be a spare
    const auto allLive = [&] { return std::ranges::all_of(executors, [](int id) { return kill(id, 0) == 0; }); };
    grid.reset();
    EXPECT_TRUE(eventually([&] { return !allLive(); }, 10s));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
}

TEST_F(Client, GoesOnWithOtherDevicesWhileItsOutputIsFull) {
    cluster.add();
    cluster.add();
    const Grid grid = Grid::open(cluster.options());
    const Buffer<int> speaker(1000);
    const Buffer<int> data(1);
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    fcntl(ends[1], F_SETPIPE_SZ, 4096);
    std::fflush(stdout);
    const int output = dup(STDOUT_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    const Future saying = grid.submit(job("say", speaker).on(grid.devices()[0]));
    const bool saidEarly = saying.wait(1s);
    std::string said(5 * speaker.size(), ' ');
    ASSERT_EQ(read(ends[0], said.data(), 1), 1); // which frees no page of the pipe
    auto adding = std::async(std::launch::async, [&] { grid.submit(job("add", data).on(grid.devices()[1])).get(); });
    const bool added = adding.wait_for(20s) == std::future_status::ready;
    for (std::size_t at = 1; at < said.size();)
        at += read(ends[0], &said[at], said.size() - at);
    saying.get();
    dup2(output, STDOUT_FILENO);
    for (const int descriptor : {output, ends[0], ends[1]})
        close(descriptor);
    EXPECT_FALSE(saidEarly);
    EXPECT_TRUE(added);
    EXPECT_THAT(said, testing::EndsWith("said\nsaid\n"));
}

TEST_F(Client, TakesTheDescriptorsThatItsDevicesNeed) {
    cluster.add();
    cluster.add();
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    const rlimit few{32, files.rlim_max};
    setrlimit(RLIMIT_NOFILE, &few);
    EXPECT_NO_THROW(EXPECT_EQ(Grid::open(cluster.options().set("require", "all")).devices().size(), 2U));
    setrlimit(RLIMIT_NOFILE, &files);
}

TEST_F(Client, KeepsItsRandomNumbersAlsoWhileItCallsALostWorker) {
    // NOLINTBEGIN(cert-msc30-c,cert-msc32-c,cert-msc50-cpp,cert-msc51-cpp): many programs make their input so
    const int lost = cluster.add().pid();
    cluster.add();
    std::srand(1);
    const int first = std::rand();
    std::srand(1);
    const Grid grid = Grid::open(cluster.options());
    grid.submit(job("add", Buffer<int>(1))).get();
    kill(lost, SIGKILL);
    ASSERT_TRUE(eventually([&] { return !grid.report().devices().front().lost().empty(); }));
    std::this_thread::sleep_for(500ms);
    grid.submit(job("add", Buffer<int>(1))).get();
    EXPECT_EQ(std::rand(), first);
    // NOLINTEND(cert-msc30-c,cert-msc32-c,cert-msc50-cpp,cert-msc51-cpp)
}

TEST_F(Client, HasItsSourceHiddenFromOtherUsersOfAWorker) {
    const TempFolder home;
    const std::filesystem::path cache = home.path() / "cache";
    cluster.add({.arguments = {"--cache", cache}});
    Grid::open(cluster.options()).submit(job("add", Buffer<int>(1))).get();
    EXPECT_EQ(status(cache).permissions(), std::filesystem::perms::owner_all);
}

} // namespace
} // namespace jcl::test
