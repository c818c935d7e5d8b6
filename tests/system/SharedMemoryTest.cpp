// A client and real workers on one machine, which share memory.

#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <jcl/system/SharedMemory.h>
#include <tests/support/Executors.h>
#include <tests/support/Expect.h>

#include <csignal>
#include <numeric>
#include <sys/stat.h>
#include <sys/wait.h>
#include <thread>

namespace jcl::test {
namespace {

class SharedMemory : public testing::Test {
protected:
    using Numbers = std::vector<std::uint32_t>;

    static constexpr std::size_t size = 3'000'000;

    static Numbers from(std::uint32_t first) {
        Numbers numbers(size);
        std::iota(numbers.begin(), numbers.end(), first);
        return numbers;
    }

    [[nodiscard]] Job add(const Buffer<std::uint32_t>& data) const {
        return Job(program.kernel("add")).range(data.size()).args(inOut(data, slice())).balance(even());
    }

    /// The bytes that two jobs and a read move.
    [[nodiscard]] std::uint64_t bytesMoved(const Options& options) const {
        const Grid grid = Grid::open(options);
        const Buffer<std::uint32_t> data(from(0));
        grid.submit(add(data));
        grid.submit(add(data));
        EXPECT_TRUE(data.read() == from(2));
        std::uint64_t bytes = 0;
        const Report report = grid.report();
        for (const DeviceReport& device : report.devices())
            bytes += device.bytesIn() + device.bytesOut();
        return bytes;
    }

    /// The library's file, and that of this program's own copy of the same code.
    static std::vector<int> sharedFiles() {
        std::vector<int> files;
        for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
            if (std::error_code closed; read_symlink(entry, closed).string().find("jcl-buffers") != std::string::npos)
                files.push_back(std::stoi(entry.path().filename()));
        }
        return files;
    }

    static std::size_t ringsOf(const launch::WorkerProcess& worker) {
        std::size_t rings = 0;
        for (const int process : executorsOf(worker)) {
            std::ifstream maps("/proc/" + std::to_string(process) + "/maps");
            for (std::string line; std::getline(maps, line);)
                rings += line.find("jcl-rings") != std::string::npos ? 1 : 0;
        }
        return rings;
    }

    launch::LocalCluster cluster;
    const Program program = Program::fromSource(R"(
        kernel void add(global uint* data) { ++data[get_global_id(0)]; }
        kernel void endless(global volatile uint* data) { while (data[1] == 1) data[0] = 7; }
        kernel void runaway(global volatile uint* data, int step) { for (long i = 0; data[1] != 7; i += step) data[i] = 7; })");
};

TEST_F(SharedMemory, IsWhereACpuComputesUnlessALimitOrASettingForbidsIt) {
    cluster.add();
    cluster.add();
    constexpr std::uint64_t bothWays = 2 * size * sizeof(std::uint32_t);
    EXPECT_EQ(bytesMoved(cluster.options()), 0U);
    EXPECT_EQ(bytesMoved(cluster.options().set("shared-memory", "off")), bothWays);
    EXPECT_EQ(bytesMoved(cluster.options().set("encrypt", "all")), bothWays);
    for (const std::string flag : {"--memory=1G", "--shared-memory=off"}) {
        launch::LocalCluster other;
        const launch::WorkerProcess& worker = other.add({.arguments = {flag}});
        EXPECT_EQ(bytesMoved(other.options()), bothWays) << flag;
        const Grid grid = Grid::open(other.options());
        EXPECT_EQ(ringsOf(worker) > 0, flag == "--memory=1G") << flag;
    }
}

TEST_F(SharedMemory, IsNeverWrittenByAnExecutorThatWakesAfterItWasGivenUp) {
    const launch::WorkerProcess& frozen = cluster.add();
    cluster.add();
    const Grid grid = Grid::open(cluster.options());
    Buffer<std::uint32_t> data(from(0));
    const Future endless = grid.submit(Job(program.kernel("endless")).range(1).args(data).on(grid.devices()[0]));
    const auto hasStarted = [](int file) {
        std::array<std::uint32_t, 1024> page{};
        for (off_t at = 0; (at = lseek(file, at, SEEK_DATA)) >= 0; at += sizeof page) {
            if (pread(file, page.data(), sizeof page, at) > 0 &&
                !std::ranges::search(page, std::array<std::uint32_t, 4>{7, 1, 2, 3}).empty())
                return true;
        }
        return false;
    };
    while (std::ranges::none_of(sharedFiles(), hasStarted))
        ASSERT_FALSE(endless.wait(std::chrono::milliseconds(20)));

    std::vector<int> processes = executorsOf(frozen);
    processes.push_back(frozen.pid());
    std::ranges::for_each(processes, [](int process) { kill(process, SIGSTOP); });
    endless.cancel();
    EXPECT_THROW(endless.get(), Error);
    data.write(from(0));
    data.sync();
    std::ranges::for_each(processes, [](int process) { kill(process, SIGCONT); });
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    EXPECT_TRUE(data.read() == from(0));
}

TEST_F(SharedMemory, KeepsOtherBuffersOutOfARunawayKernelsReach) {
    cluster.add();
    for (const int step : {1 << 17, -(1 << 17)}) { // longer than any margin
        const Grid grid = Grid::open(cluster.options().set("recovery", "off").set("inference", "off"));
        const std::array buffers{Buffer<std::uint32_t>(from(0)), Buffer<std::uint32_t>(from(0)),
                                 Buffer<std::uint32_t>(from(0))};
        for (const auto& buffer : buffers)
            grid.submit(add(buffer)).get();
        EXPECT_ERROR(grid.submit(Job(program.kernel("runaway")).range(1).args(buffers[1], step)).get(), Error,
                     "crashed");
        EXPECT_TRUE(buffers[0].read() == from(1));
        EXPECT_TRUE(buffers[2].read() == from(1));
    }
}

TEST_F(SharedMemory, StartsAsZerosAndIsGivenBack) {
    cluster.add();
    const Grid grid = Grid::open(cluster.options().set("recovery", "off"));
    for (std::size_t count = size; count < 4 * size; count += count / 10) {
        const Buffer<std::uint32_t> data(count);
        grid.submit(add(data));
        ASSERT_TRUE(data.read() == Numbers(count, 1));
    }
    ASSERT_FALSE(sharedFiles().empty());
    for (const int file : sharedFiles()) {
        struct stat status{};
        ASSERT_EQ(fstat(file, &status), 0);
        EXPECT_EQ(status.st_nlink, 0U);
        EXPECT_LE(status.st_blocks * 512, 128 << 20); // what is kept for reuse
    }
}

TEST_F(SharedMemory, IsLeftAloneByAForkedChild) {
    cluster.add();
    const Grid grid = Grid::open(cluster.options());
    std::optional bound = Buffer<std::uint32_t>(from(0));
    Buffer<std::uint32_t> unbound(from(0));
    std::shared_ptr<std::byte> block = system::allocateShared(size);
    *block = std::byte{1};
    grid.submit(add(*bound)).get();
    const pid_t child = fork();
    if (child == 0) {
        unbound.write(from(5));
        bound.reset();
        block.reset();
        *system::allocateShared(size) = std::byte{2};
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(*block, std::byte{1});
    EXPECT_TRUE(bound->read() == from(1));
    EXPECT_TRUE(unbound.read() == from(0));
}

} // namespace
} // namespace jcl::test
