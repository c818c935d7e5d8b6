#pragma once

#include <cstddef>
#include <vector>

namespace jcl::benchmarks {

/// A launch, run step after step on data that stays on the devices. The launch has one array that is `In` and one that
/// is `Overwrite`, of equal size, and they change places after each step.
class Simulation {
public:
    Simulation() = default;
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;
    virtual ~Simulation() = default;

    /// Runs one or more further steps. Returns the seconds until the last has finished.
    virtual double advance(std::size_t steps) = 0;

    /// What the next step would read.
    [[nodiscard]] virtual std::vector<float> state() = 0;
};

} // namespace jcl::benchmarks
