// Whole runs of plain OpenCL programs on a worker of the client's machine, alone and with others behind a slow link.

#include <jcl/system/Cores.h>
#include <tests/bench/baselines/PlainProgram.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/OneVirtualDevice.h>
#include <tests/bench/harness/Workers.h>
#include <tests/support/NetworkCluster.h>

#include <fmt/core.h>

#include <set>
#include <thread>

namespace jcl::benchmarks {
namespace {

struct LinkedProgram {
    const char* name;
    std::size_t items;
    std::size_t rounds; // for each core of a worker
};

void behindLinks(const Context& context, unsigned megabits, const LinkedProgram& program) {
    if (const auto obstacle = test::Network::obstacle())
        return context.table().notMeasured("time", *obstacle);
    if (context.quick && megabits < 1000)
        return context.table().notMeasured("time", "a quick run uses only the faster link");
    const std::vector<launch::WorkerSetup> places = equalWorkers(system::allowedCores().size() >= 4 ? 4 : 2);
    const test::NetworkCluster cluster(places, 1);
    cluster.network().limit(megabits);
    const OneVirtualDevice device(cluster.options());
    const test::TempFolder cache;
    const std::size_t items = context.quick ? 4096 : program.items;
    std::set<std::string> checksums;
    const auto secondsOn = [&](const std::string& worker, const std::string& history) {
        std::vector<std::string> environment = device.environment("adaptive", worker);
        environment.insert(environment.end(), {"JCL_CACHE=" + cache.path().string(), "JCL_HISTORY=" + history});
        std::this_thread::sleep_for(std::chrono::milliseconds(context.quick ? 0 : 500)); // for the next executors
        return cli::secondsOf([&] {
            PlainProgram plain(environment, program.name, items);
            plain.run(context.quick ? 2 : program.rounds * places.front().cores.size());
            checksums.insert(plain.checksum());
        });
    };
    std::vector<cli::Contender> contenders{{"alone", [&] { return secondsOn(cluster.worker(0).address(), "off"); }},
                                           {"no history", [&] { return secondsOn({}, "off"); }}};
    if (!context.quick)
        contenders.push_back({"with a history", [&] { return secondsOn({}, "on"); }});
    const std::vector<double> seconds = context.rounds(20).medians(contenders);
    if (checksums.size() != 1)
        throw std::runtime_error("wrong result: it differs between the grids");
    context.table().note(fmt::format("{} more workers of {} cores", places.size() - 1, places.front().cores.size()));
    for (std::size_t i = 1; i < seconds.size(); ++i)
        context.table().add({contenders[i].name + ", against the near worker alone", "s", seconds[i], seconds[0],
                             Target::ratioAtMost(1.05)});
}

} // namespace

std::vector<Benchmark> linkBenchmarks() {
    std::vector<Benchmark> all;
    for (const unsigned megabits : {1000, 100}) {
        for (const LinkedProgram program :
             {LinkedProgram{"serial", 1 << 20, 300}, {"stencil", 2048 * 2048, 600}, {"nbody", 8192, 40}})
            all.push_back({fmt::format("links-{}-{}", megabits, program.name),
                           fmt::format("an unmodified program, with more workers behind {} Mbit/s", megabits),
                           [=](const Context& context) { behindLinks(context, megabits, program); }});
    }
    return all;
}

} // namespace jcl::benchmarks
