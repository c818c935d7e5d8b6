#pragma once

#include <jcl/Grid.h>
#include <tests/bench/harness/Jobs.h>
#include <tests/bench/workloads/Simulation.h>

#include <array>

namespace jcl::benchmarks {

/// A simulation through the job API: a job for each step, all submitted ahead.
class GridSimulation : public Simulation {
public:
    /// Copies the launch's arrays.
    GridSimulation(Grid grid, const Launch& launch, const Placement& placement = {});

    /// Submits one more step.
    Future step();

    double advance(std::size_t steps) override;
    std::vector<float> state() override;

private:
    Grid _grid;
    std::array<AnyBuffer, 2> _states;
    std::array<Job, 2> _jobs; ///< Each reads the state of its own index.
    std::size_t _turn = 0;
};

} // namespace jcl::benchmarks
