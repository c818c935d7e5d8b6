#pragma once

#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/workloads/Simulation.h>

#include <string>
#include <vector>

namespace jcl::benchmarks {

/// One way to run a simulation.
struct Racer {
    std::string name;
    Simulation& simulation;
};

/// Runs new simulations of one launch in turn, the same steps each, in samples that take the slowest about
/// `sampleSeconds`. Returns each one's median seconds for a step. Throws unless all end in the same finite state, bit
/// for bit.
std::vector<double> race(const Context& context, const std::vector<Racer>& racers, double sampleSeconds,
                         double totalSeconds);

} // namespace jcl::benchmarks
