#pragma once

#include <tests/bench/harness/Subprocess.h>
#include <tests/bench/workloads/Simulation.h>
#include <tests/support/TempFolder.h>

#include <optional>

namespace jcl::benchmarks {

/// This program under `jcl launch`, on workers or ranks of this machine. It answers each number with another.
class Launched {
public:
    /// Why it cannot be replicated here, if so.
    static std::optional<std::string> obstacleToReplicas();

    Launched(std::size_t count, bool replicated, const std::vector<std::string>& arguments);
    Launched(const Launched&) = delete;
    Launched& operator=(const Launched&) = delete;
    ~Launched() { _launcher.wait(); }

    double ask(std::size_t number);

private:
    Subprocess _launcher;
};

/// A `GridSimulation` there: "stencil", of `size` squared cells, or "nbody", of `size` bodies.
class LaunchedSimulation : public Simulation {
public:
    static constexpr const char* serverFlag = "--serve-simulation";
    static void serve(const std::string& name, std::size_t size, const std::string& stateFile);

    LaunchedSimulation(std::size_t count, bool replicated, const std::string& name, std::size_t size)
        : _program(count, replicated, {serverFlag, name, std::to_string(size), _folder.path() / "state"}) {}

    double advance(std::size_t steps) override { return _program.ask(steps); }
    std::vector<float> state() override;

private:
    test::TempFolder _folder;
    Launched _program;
};

} // namespace jcl::benchmarks
