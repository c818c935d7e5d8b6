#pragma once

#include <jcl/launch/WorkerProcess.h>
#include <tests/bench/harness/Subprocess.h>
#include <tests/bench/workloads/Simulation.h>
#include <tests/support/TempFolder.h>

#include <optional>

namespace jcl::benchmarks {

/// A simulation in hand-written MPI and OpenCL, under Open MPI's mpirun, through shared memory.
class MpiSimulation : public Simulation {
public:
    /// Why there can be none here, if so.
    static std::optional<std::string> obstacle();

    /// `form` is "stencil-blocking" or "stencil-overlapped", of `size` squared cells, or "nbody", of `size` bodies.
    /// There is a rank for each of `places`, with its cores and environment, on the OpenCL device of that name.
    MpiSimulation(const std::string& form, std::size_t size, const std::vector<launch::WorkerSetup>& places,
                  const std::string& device);
    ~MpiSimulation() override;

    double advance(std::size_t steps) override;
    std::vector<float> state() override;

private:
    [[nodiscard]] std::string stateFile() const { return _folder.path() / "state"; }
    double ask(std::size_t order);

    test::TempFolder _folder;
    std::optional<Subprocess> _mpirun;
};

} // namespace jcl::benchmarks
