// Many clients on one worker for a long time.

#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/MemoryWatch.h>
#include <tests/bench/harness/Subprocess.h>
#include <tests/bench/harness/Workers.h>
#include <tests/support/Executors.h>

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <numeric>
#include <random>

#include <unistd.h>

namespace jcl::benchmarks {
namespace {

/// Makes buffers of changing sizes, runs jobs on them and checks the results, for so long. Returns how many.
std::size_t useFor(const Grid& grid, const Kernel& kernel, unsigned seed, double seconds) {
    std::mt19937 random(seed);
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
    std::size_t jobs = 0;
    do {
        std::vector<std::uint32_t> words(std::size_t{4096} << (random() % 7));
        std::iota(words.begin(), words.end(), random());
        const Buffer<std::uint32_t> data(words);
        for (auto steps = 1 + (random() % 4); steps > 0; --steps, ++jobs) {
            grid.submit(Job(kernel).range(words.size()).group(64).args(inOut(data, slice()), seed));
            std::ranges::for_each(words, [&](std::uint32_t& word) { word = (3 * word) + seed; });
        }
        if (data.read() != words)
            throw std::runtime_error("wrong result for one of the clients");
    } while (std::chrono::steady_clock::now() < end);
    return jobs;
}

void crowd(const Context& context) {
    const double seconds = context.quick ? 0.2 : context.crowdSeconds;
    Subprocess::limitLife(lifeSeconds + static_cast<unsigned>(seconds));
    launch::LocalCluster cluster;
    const launch::WorkerProcess& worker = cluster.add(workerFor(DeviceType::Cpu));
    const Kernel kernel =
        Program::fromSource(
            "kernel void k(global uint* x, uint add) { x[get_global_id(0)] = 3 * x[get_global_id(0)] + add; }")
            .kernel("k");
    std::vector<Grid> grids(context.quick ? 2 : 32);
    std::ranges::generate(grids, [&] { return Grid::open(cluster.options()); });

    std::size_t jobs = 0;
    const auto memoryAfter = [&](double more) {
        std::vector<std::future<std::size_t>> clients;
        clients.reserve(grids.size());
        for (const Grid& grid : grids)
            clients.push_back(std::async(std::launch::async, useFor, grid, kernel, clients.size(), more));
        for (std::future<std::size_t>& client : clients)
            jobs += client.get();
        std::size_t executors = 0;
        for (const int executor : test::executorsOf(worker))
            executors += MemoryWatch::resident(executor);
        return std::array{MemoryWatch::resident(worker.pid()), executors, MemoryWatch::resident(getpid())};
    };
    const auto early = memoryAfter(seconds / 5);
    const auto late = memoryAfter(seconds * 4 / 5);

    const Table table = context.table();
    const auto losses = std::ranges::count_if(grids, [](const Grid& grid) { return grid.devices().size() > 1; });
    table.note(fmt::format("{} clients, {} jobs in {:g} s; {} lost an executor", grids.size(), jobs, seconds, losses));
    constexpr std::array names{"the daemon", "all executors", "all clients"};
    for (std::size_t i = 0; i < names.size(); ++i)
        table.add({fmt::format("{} at the end, against after a fifth", names.at(i)), "MiB", mebibytes(late.at(i)),
                   mebibytes(early.at(i)), Target::ratioAtMost(1.05)});
}

} // namespace

std::vector<Benchmark> crowdBenchmarks() {
    return {{"crowd", "resident memory while 32 clients use one worker", crowd}};
}

} // namespace jcl::benchmarks
