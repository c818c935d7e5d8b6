// The real planner on 4 to 1,024 simulated nodes.

#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/Plot.h>
#include <tests/plan/ScaleModel.h>

#include <fmt/core.h>

#include <fstream>

namespace jcl::benchmarks {
namespace {

void simulateScale(const Context& context) {
    using Program = plan::ScaleModel::Program;
    std::vector<std::size_t> counts;
    for (std::size_t nodes = 4; nodes <= (context.quick ? 64 : 1024); nodes *= 2)
        counts.push_back(nodes);
    std::vector<Panel> panels;
    for (const Program program : {Program::Stencil, Program::Commands}) {
        const bool stencil = program == Program::Stencil;
        Panel& panel = panels.emplace_back(Panel{stencil ? "Simulation: a step of a stencil, 3 ms on each node"
                                                         : "Simulation: a launch and a copy for each node",
                                                 {{"central host"}, {"replicated"}}});
        context.table().note(panel.title);
        std::array<std::vector<double>, 2> planning;
        for (const std::size_t nodes : counts) {
            for (const bool replicated : {false, true}) {
                const auto cost = plan::ScaleModel{program, nodes, replicated}.run(context.quick ? 4 : 60);
                panel.curves[replicated ? 1 : 0].seconds.push_back(cost.step);
                planning.at(replicated ? 1 : 0).push_back(cost.planning / static_cast<double>(nodes));
                if (context.verbose)
                    fmt::print("    | {:.0f} instructions, {:.3f} ms of planning\n", cost.instructions,
                               1e3 * cost.planning);
            }
            context.table().add({fmt::format("{} nodes: replicated, against central", nodes), "ms",
                                 1e3 * panel.curves[1].seconds.back(), 1e3 * panel.curves[0].seconds.back()});
        }
        for (const std::size_t mode : {0, 1}) // if it were quadratic, the ratio would be 16
            context.table().add({fmt::format("planning a node of {}, against of {}: {}", counts.back(),
                                             counts.end()[-5], mode == 0 ? "central" : "replicated"),
                                 "µs", 1e6 * planning.at(mode).back(), 1e6 * planning.at(mode).end()[-5],
                                 Target::ratioAtMost(3).onlyIf(stencil)});
    }
    if (!context.plot.empty() && !(std::ofstream(context.plot) << plotOf(panels, counts, "simulated nodes")))
        throw std::runtime_error("cannot write " + context.plot);
}

} // namespace

std::vector<Benchmark> scaleBenchmarks() {
    return {{"scale-simulated", "the real planner on simulated nodes, in both modes", simulateScale}};
}

} // namespace jcl::benchmarks
