// The default policy on a reduction, against those with chunks of a fixed size, each at its best size.

#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/harness/GridLloyd.h>
#include <tests/bench/harness/SplitCluster.h>

#include <fmt/core.h>

#include <algorithm>
#include <memory>

namespace jcl::benchmarks {
namespace {

/// Tries the policy of that name in a few sizes, each on a buffer of its own, and returns the fastest.
cli::Contender bestSize(const Context& context, const Grid& grid, const Blobs& points, Residence residence,
                        const std::string& policy) {
    std::vector<cli::Contender> trials;
    std::vector<cli::Contender> samples;
    for (const std::size_t parts : {16, 64, 256, 1024}) {
        const std::string name = fmt::format("{}:{}", policy, (points.count() + parts - 1) / parts);
        const auto lloyd = std::make_shared<GridLloyd>(context, grid, points, residence,
                                                       Placement{firstAndCpu(grid).devices, Policy::parse(name)});
        trials.push_back({name, [lloyd] { return lloyd->iterate(1); }});
        samples.push_back({name, [lloyd] { return lloyd->sample(); }});
    }
    cli::Rounds rounds = context.rounds(1, 0);
    rounds.least = std::min(rounds.least, 2);
    const std::vector<double> seconds = rounds.medians(trials);

    std::string note = "first round";
    for (std::size_t i = 0; i < trials.size(); ++i)
        note += fmt::format("; {} {:.3g} ms", trials[i].name, seconds[i] * 1e3);
    context.table().note(note);
    return samples.at(std::ranges::min_element(seconds) - seconds.begin());
}

void comparePolicies(const Context& context, Residence residence) {
    const bool onGpu = NativeDevice::hasGpu();
    const Blobs points(pointsFor(context, onGpu));
    const SplitCluster cluster(onGpu, SplitCluster::CpuCores::Half);
    const Table table = context.table();
    table.note(fmt::format("{}; {} points", cluster.description(), points.count()));

    const Grid tested = cluster.open();
    GridLloyd adapting(context, tested, points, residence, firstAndCpu(tested));
    const Grid reference =
        cluster.open(); // a grid of its own, so that the baselines teach nothing to the one under test
    const std::vector<cli::Contender> contenders{{"adaptive", [&] { return adapting.sample(); }},
                                                 bestSize(context, reference, points, residence, "chunks"),
                                                 bestSize(context, reference, points, residence, "nonuniform")};

    const std::vector<double> seconds = context.rounds(2.5).medians(contenders);
    for (const std::size_t i : {1, 2})
        table.add({contenders[i].name + ", timed afresh", "ms", seconds[i] * 1e3});
    table.add({"adaptive, against the better of those", "ms", seconds[0] * 1e3, std::min(seconds[1], seconds[2]) * 1e3,
               Target::ratioAtMost(1)});
    table.note(sharesOf(adapting.report()));
}

} // namespace

std::vector<Benchmark> policyBenchmarks() {
    return {{"reduce-policies-host", "k-means on a GPU worker and a CPU worker, from host memory",
             [](const Context& context) { comparePolicies(context, Residence::Host); }},
            {"reduce-policies-resident", "k-means on a GPU worker and a CPU worker, on points that they hold",
             [](const Context& context) { comparePolicies(context, Residence::Devices); }}};
}

} // namespace jcl::benchmarks
