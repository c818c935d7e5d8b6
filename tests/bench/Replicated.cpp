// Replicated programs against a central host and hand-written MPI, and beside what the simulation says of them.

#include <jcl/Grid.h>
#include <jcl/system/Cores.h>
#include <tests/bench/baselines/MpiSimulation.h>
#include <tests/bench/baselines/SmallCommands.h>
#include <tests/bench/harness/Launched.h>
#include <tests/bench/harness/Race.h>
#include <tests/bench/harness/Workers.h>
#include <tests/plan/ScaleModel.h>

#include <fmt/core.h>

#include <bit>
#include <list>

namespace jcl::benchmarks {
namespace {

using plan::ScaleModel;

std::size_t mostRanks() {
    return std::bit_floor(std::clamp<std::size_t>(system::allowedCores().size(), 2, 16));
}

void addSimulated(const Context& context, ScaleModel model, double replicated, double central) {
    model.spareCores = false;
    for (const bool replicas : {true, false}) {
        model.replicated = replicas;
        context.table().add({fmt::format("  simulated, against real: {}", replicas ? "replicated" : "central"), "µs",
                             1e6 * model.run(context.quick ? 4 : 200).step, 1e6 * (replicas ? replicated : central)});
    }
}

void smallCommands(const Context& context) {
    if (const auto obstacle = Launched::obstacleToReplicas())
        return context.table().notMeasured("a step", *obstacle);
    for (std::size_t ranks = 2; ranks <= (context.quick ? 2 : mostRanks()); ranks *= 2) {
        const std::size_t steps = context.quick ? 20 : 8000 / ranks;
        Launched replicated(ranks, true, {smallCommandsFlag, "attached"});
        Launched loose(ranks, true, {smallCommandsFlag, "loose"});
        Launched central(ranks, false, {smallCommandsFlag, "attached"});
        const auto stepOf = [&](Launched& program) {
            return [&] { return program.ask(steps) / static_cast<double>(steps); };
        };
        const std::vector<double> seconds = context.rounds(2).medians(
            {{"replicated", stepOf(replicated)}, {"not attached", stepOf(loose)}, {"central", stepOf(central)}});
        context.table().add({fmt::format("a step on {} ranks, against a central host", ranks), "µs", 1e6 * seconds[0],
                             1e6 * seconds[2], Target::ratioAtMost(1)});
        context.table().add({"  with no buffer attached", "µs", 1e6 * seconds[1], 1e6 * seconds[2]});
        if (ranks == mostRanks())
            addSimulated(context, {ScaleModel::Program::Commands, ranks}, seconds[0], seconds[2]);
    }
}

void againstMpi(const Context& context, const std::string& name, std::size_t size) {
    if (const auto obstacle = MpiSimulation::obstacle() ? MpiSimulation::obstacle() : Launched::obstacleToReplicas())
        return context.table().notMeasured("a step, against MPI", *obstacle);
    const std::size_t ranks = mostRanks();
    LaunchedSimulation replicated(ranks, true, name, size);
    LaunchedSimulation central(ranks, false, name, size);
    std::vector<Racer> racers{{"replicated", replicated}, {"central", central}};
    std::list<MpiSimulation> rivals;
    const std::string device = Grid::local(Options().set("devices", "cpu")).devices().front().name();
    for (const char* form :
         name == "nbody" ? std::vector{"nbody"} : std::vector{"stencil-overlapped", "stencil-blocking"})
        racers.push_back({form, rivals.emplace_back(form, size, equalWorkers(ranks), device)});

    const std::vector<double> seconds = race(context, racers, 0.5, 8);
    const double mpi = std::min(seconds[2], seconds.back());
    context.table().note(fmt::format("{} ranks; the size is {}", ranks, size));
    context.table().add({"a step, against MPI", "ms", 1e3 * seconds[0], 1e3 * mpi, Target::ratioAtMost(1.1)});
    context.table().add({"  with a central host", "ms", 1e3 * seconds[1], 1e3 * mpi});
    if (name == "stencil")
        addSimulated(context, {.nodes = ranks, .stencilSeconds = mpi}, seconds[0], seconds[1]);
}

} // namespace

std::vector<Benchmark> replicatedBenchmarks() {
    const auto versus = [](const std::string& label, const std::string& name, std::size_t size) {
        return Benchmark{"replicated-" + label, "the job API on up to 16 ranks, against MPI and OpenCL",
                         [=](const Context& context) { againstMpi(context, name, context.quick ? size / 16 : size); }};
    };
    return {{"replicated-commands", "many small launches and copies, against a central host", smallCommands},
            versus("stencil", "stencil", 4096),
            versus("nbody", "nbody", 32768),
            versus("large-stencil", "stencil", 8192)};
}

} // namespace jcl::benchmarks
