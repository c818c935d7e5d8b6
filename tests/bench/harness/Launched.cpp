#include <tests/bench/harness/Launched.h>

#include <jcl/Error.h>
#include <jcl/protocol/Bytes.h>
#include <jcl/system/ChildProcess.h>
#include <jcl/system/Cores.h>
#include <jcl/system/Installation.h>
#include <tests/bench/harness/GridSimulation.h>
#include <tests/bench/workloads/Stencil.h>

#include <fstream>
#include <iostream>

namespace jcl::benchmarks {
namespace {

std::vector<std::string> launchWords(std::size_t count, bool replicated, const std::vector<std::string>& arguments) {
    const std::string cores = std::to_string(std::max<std::size_t>(system::allowedCores().size() / count, 1));
    std::vector<std::string> words{"OMPI_ALLOW_RUN_AS_ROOT=1",
                                   "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                                   "OMPI_MCA_pml=ob1", // these four as in `MpiSimulation`
                                   "OMPI_MCA_btl=self,vader",
                                   "OMPI_MCA_btl_vader_single_copy_mechanism=none",
                                   "OMPI_MCA_oob_tcp_if_include=lo",
                                   system::poclThreadVariables[0] + ("=" + cores),
                                   system::poclThreadVariables[1] + ("=" + cores),
                                   system::installedProgram("jcl"),
                                   "launch",
                                   "--devices=cpu",
                                   "--recovery=off",
                                   (replicated ? "--mpi=" : "--local=") + std::to_string(count)};
    if (replicated)
        words.emplace_back("--replicated");
    words.insert(words.end(), {"--", system::ownProgram()});
    words.insert(words.end(), arguments.begin(), arguments.end());
    return words;
}

} // namespace

std::optional<std::string> Launched::obstacleToReplicas() {
    try {
        std::ignore = system::installedLibrary("libjcl-ranks.so");
        return std::nullopt;
    } catch (const Error& error) {
        return error.what();
    }
}

Launched::Launched(std::size_t count, bool replicated, const std::vector<std::string>& arguments)
    : _launcher("env", launchWords(count, replicated, arguments)) {}

double Launched::ask(std::size_t number) {
    _launcher.writeLine(std::to_string(number));
    return std::stod(_launcher.readLine());
}

void LaunchedSimulation::serve(const std::string& name, std::size_t size, const std::string& stateFile) {
    Subprocess::limitLife(lifeSeconds);
    GridSimulation simulation(Grid::open(),
                              (name == "nbody" ? makeNBody(size) : std::make_unique<Stencil>(size, size))->launch());
    for (std::size_t steps = 0; std::cin >> steps;) {
        std::ignore = std::time(nullptr); // where replicas wait for each other
        if (steps == 0)
            std::ofstream(stateFile) << protocol::packed(simulation.state());
        std::cout << (steps == 0 ? 0 : simulation.advance(steps)) << '\n' << std::flush;
    }
}

std::vector<float> LaunchedSimulation::state() {
    _program.ask(0);
    return protocol::unpackedList<float>(test::readFile(_folder.path() / "state"));
}

} // namespace jcl::benchmarks
