// One long-lived grid, which loses a device with unfinished work in every round, and gets it back.

#include <jcl/jcl.h>
#include <tests/support/Executors.h>
#include <tests/support/NetworkCluster.h>
#include <tests/support/Seeds.h>
#include <tests/support/Suspend.h>

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <numeric>
#include <random>
#include <thread>

namespace jcl::test {
namespace {

class AimedFaults : public testing::Test {
protected:
    using Words = std::vector<std::uint32_t>;
    static constexpr std::size_t workers = 3;
    static constexpr std::size_t size = 3 << 20;

    void SetUp() override {
        for (const auto check : {Network::obstacle, Network::obstacleToDropping})
            if (const auto obstacle = check())
                GTEST_SKIP() << *obstacle;
        const launch::WorkerSetup staging{{"--cores=1"}, {{"LD_PRELOAD", JCL_DISGUISE}}};
        _cluster.emplace(std::vector{staging, staging, {{"--cores=1"}}});
        _grid = Grid::open(_cluster->options());
        std::iota(_model.begin(), _model.end(), 0U);
        _data.write(_model);
    }

    void round(unsigned seed) {
        std::mt19937 random(seed);
        const std::size_t host = random() % workers;
        const std::vector<Device> devices = awaitAll();
        ASSERT_EQ(devices.size(), workers);
        const Device victim = *std::ranges::find(devices, _cluster->worker(host).address(), &Device::worker);
        step().get();

        const Buffer<std::uint32_t> count(1);
        const Buffer<std::uint32_t> list(1000);
        const Buffer<std::uint32_t> places(1000);
        _grid.submit(Job(_program.kernel("append")).range(list.size()).args(count, list, places).on(victim));
        const Words seen = list.read();
        for (std::size_t steps = random() % 3; steps > 0; --steps)
            step();

        const std::uint64_t rollbacks = _grid.report().rollbacks();
        const std::vector<int> executors = executorsOf(_cluster->worker(host));
        signalAll(executors, SIGSTOP);
        const Future hasFailed = step();
        inflict(seed % 4, host, executors);
        if (random() % 4 == 0)
            suspend(0.1 * static_cast<double>(random() % 10));
        hasFailed.get();
        repair(seed % 4, host, executors);

        EXPECT_GT(_grid.report().rollbacks(), rollbacks);
        EXPECT_TRUE(_data.read() == _model);
        EXPECT_TRUE(list.read() == seen);
        const Words where = places.read();
        for (std::uint32_t item = 0; item < where.size(); ++item)
            ASSERT_EQ(seen.at(where[item]), item);
    }

private:
    enum Fault : std::uint8_t { CutOff, WorkerKilled, ExecutorKilled, Frozen };

    static void signalAll(const std::vector<int>& processes, int signal) {
        for (const int process : processes)
            kill(process, signal);
    }

    [[nodiscard]] std::vector<Device> awaitAll() const {
        for (int i = 0; i < 3000 && Team(_grid).size() != workers; ++i)
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        const Team team(_grid);
        std::vector<Device> devices;
        devices.reserve(team.size());
        for (std::size_t rank = 0; rank < team.size(); ++rank)
            devices.push_back(team.device(rank));
        return devices;
    }

    /// Each device needs all that the others made in the last one.
    Future step() {
        std::ranges::reverse(_model);
        std::ranges::for_each(_model, [](std::uint32_t& word) { word = (3 * word) + 1; });
        std::swap(_data, _spare);
        return _grid.submit(Job(_program.kernel("turn"))
                                .range(size)
                                .args(in(_spare, whole()), overwrite(_data, slice()))
                                .balance(even()));
    }

    void inflict(unsigned fault, std::size_t host, const std::vector<int>& executors) {
        if (fault == WorkerKilled)
            kill(_cluster->worker(host).pid(), SIGKILL);
        if (fault == ExecutorKilled)
            signalAll(executors, SIGKILL);
        if (fault != CutOff)
            return;
        for (std::size_t other = 0; other <= workers; ++other) {
            _cluster->network().drop(host, other);
            _cluster->network().drop(other, host);
        }
        signalAll(executors, SIGCONT);
    }

    void repair(unsigned fault, std::size_t host, const std::vector<int>& executors) {
        if (fault == CutOff)
            _cluster->network().heal();
        if (fault == Frozen)
            signalAll(executors, SIGCONT);
        if (fault == WorkerKilled) {
            system::awaitSignal(_cluster->worker(host).pid());
            _cluster->start(host);
        }
    }

    std::optional<NetworkCluster> _cluster;
    Grid _grid;
    // The order differs with each executor's addresses, as it does with a GPU's timing.
    const Program _program = Program::fromSource(R"(
        kernel void turn(global const uint* from, global uint* to) {
            to[get_global_id(0)] = 3 * from[get_global_size(0) - 1 - get_global_id(0)] + 1;
        }
        kernel void append(global uint* count, global uint* list, global uint* places) {
            const uint place = (atomic_inc(count) + ((size_t)count >> 12)) % get_global_size(0);
            list[place] = get_global_id(0);
            places[get_global_id(0)] = place;
        })");
    Words _model = Words(size);
    Buffer<std::uint32_t> _data = Buffer<std::uint32_t>(size);
    Buffer<std::uint32_t> _spare = Buffer<std::uint32_t>(size);
};

TEST_F(AimedFaults, EveryRoundRollsBackAndIsRight) {
    for (const unsigned seed : seeds(3)) {
        SCOPED_TRACE(seed);
        round(seed);
    }
}

} // namespace
} // namespace jcl::test
