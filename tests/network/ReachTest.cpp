// A stencil on workers that reach each other fully, one way, not at all, or no longer.

#include <jcl/cli/bench/Timing.h>
#include <jcl/jcl.h>
#include <tests/bench/harness/GridSimulation.h>
#include <tests/bench/harness/StepTraffic.h>
#include <tests/bench/harness/Workers.h>
#include <tests/bench/workloads/Stencil.h>
#include <tests/support/NetworkCluster.h>

#include <gmock/gmock.h>

#include <algorithm>

namespace jcl::test {
namespace {

using namespace std::chrono_literals;
using benchmarks::GridSimulation;
using benchmarks::StepTraffic;

class Reach : public testing::Test {
protected:
    static constexpr std::size_t workers = 3;
    using Fault = void (Network::*)(std::size_t from, std::size_t to) const;

    void SetUp() override {
        for (const auto check : {Network::obstacle, Network::obstacleToDropping})
            if (const auto obstacle = check())
                GTEST_SKIP() << *obstacle;
        cluster.emplace(benchmarks::equalWorkers(workers));
    }

    /// Applies the fault to the ordered pairs of workers that `chosen` accepts.
    template <class Choice> void inflict(Fault fault, Choice chosen) const {
        for (std::size_t from = 0; from < workers; ++from)
            for (std::size_t to = 0; to < workers; ++to)
                if (chosen(from, to))
                    (cluster->network().*fault)(from, to);
    }

    /// Opens a grid, runs the stencil in equal shares and checks the result.
    void run(const Options& options) {
        constexpr std::size_t steps = 30;
        Grid grid;
        EXPECT_LT(cli::secondsOf([&] { grid = Grid::open(options); }), 5);
        GridSimulation simulation(grid, stencil.launch(), {.policy = even()});
        simulation.step().get();

        const std::uint64_t before = cluster->network().bytesSent(cluster->client());
        std::vector<Future> later(steps - 1);
        std::ranges::generate(later, [&] { return simulation.step(); });
        for (const Future& future : later)
            traffic.add(future.get(), stencil.rowBytes());
        clientSent = cluster->network().bytesSent(cluster->client()) - before;

        stencil.checkAfter(steps, simulation.state());
        EXPECT_EQ(traffic.parts, workers * traffic.steps);
        EXPECT_EQ(traffic.received, traffic.halos);
        EXPECT_EQ(traffic.repartitioned, 0);
    }

    /// A checkpoint brings halos to the client before the relay does, and the machine's speed decides when one is due.
    void runWithoutCheckpoints() { run(cluster->options().set("recovery", "off")); }

    void expectDirect() {
        run(cluster->options());
        EXPECT_EQ(traffic.client, 0);
        EXPECT_LT(clientSent, traffic.halos / 4) << "the client sent more than instructions";
    }

    void expectRelayed() {
        runWithoutCheckpoints();
        EXPECT_EQ(traffic.client, 2 * traffic.halos);
        EXPECT_GE(clientSent, traffic.halos);
    }

    std::optional<NetworkCluster> cluster;
    benchmarks::Stencil stencil{8192, 24}; // Rows are long, so that they stand out among the instructions.
    StepTraffic traffic;
    std::uint64_t clientSent = 0;
};

TEST_F(Reach, WorkersExchangeHalosWithoutTheClient) {
    expectDirect();
}

TEST_F(Reach, TheClientRelaysWherePacketsAreDropped) {
    inflict(&Network::drop, std::not_equal_to());
    expectRelayed();
}

TEST_F(Reach, TheClientRelaysWhereThereIsNoRoute) {
    inflict(&Network::removeRoute, std::not_equal_to());
    expectRelayed();
}

TEST_F(Reach, TheClientRelaysOnlyForThePairThatNeedsIt) {
    inflict(&Network::drop, [](std::size_t from, std::size_t to) { return from + to == 1; });
    runWithoutCheckpoints();
    EXPECT_EQ(traffic.client, traffic.halos); // half of the halos, there and back
}

TEST_F(Reach, WorkersTalkDirectlyWhereOnlyEarlierOnesCanConnect) {
    inflict(&Network::dropOpenings, std::greater());
    expectDirect();
}

TEST_F(Reach, WorkersTalkDirectlyWhereOnlyLaterOnesCanConnect) {
    inflict(&Network::dropOpenings, std::less());
    expectDirect();
}

TEST_F(Reach, TheClientRelaysOnceALinkIsCut) {
    GridSimulation simulation(Grid::open(cluster->options()), stencil.launch(), {.policy = even()});
    simulation.advance(4);
    std::vector<Future> futures(200);
    std::ranges::generate(futures, [&] { return simulation.step(); });
    inflict(&Network::drop, [](std::size_t from, std::size_t to) { return from + to == 1; });

    for (int i = 0; i < 4; ++i) // The others may have ended before the cut.
        futures.push_back(simulation.step());
    if (!futures.back().wait(60s))
        std::abort(); // Closing the grid would wait for that step.
    const Report last = futures.back().get();
    EXPECT_GE(last.rollbacks(), 1U);
    for (const DeviceReport& part : last.devices())
        EXPECT_EQ(part.lost(), "");
    stencil.checkAfter(4 + futures.size(), simulation.state());
}

} // namespace
} // namespace jcl::test
