#include <tests/bench/baselines/MpiSimulation.h>

#include <jcl/system/ChildProcess.h>
#include <tests/support/RunCommand.h>

#include <fmt/ranges.h>

#include <cstring>

namespace jcl::benchmarks {
namespace {

std::string rankProgram() {
    return std::filesystem::path(system::ownProgram()).replace_filename("jcl-benchmarks-rank");
}

} // namespace

std::optional<std::string> MpiSimulation::obstacle() {
    if (!std::filesystem::exists(rankProgram()))
        return rankProgram() + " is missing; it is built where CMake finds MPI";
    if (test::runCommand({"mpirun", "--version"}).out.find("Open MPI") == std::string::npos)
        return "Open MPI's mpirun is not on PATH";
    return std::nullopt;
}

MpiSimulation::MpiSimulation(const std::string& form, std::size_t size, const std::vector<launch::WorkerSetup>& places,
                             const std::string& device) {
    std::vector<std::string> words{"--allow-run-as-root", "--oversubscribe", "--bind-to", "none"};
    const std::map<std::string, std::string> parameters = {
        {"pml", "ob1"},
        {"btl", "self,vader"},
        {"btl_vader_single_copy_mechanism", "none"}, // Containers forbid the others, and the messages are small.
        {"mpi_yield_when_idle", "1"},                // A rank waits on the cores that run its kernel.
        {"oob_tcp_if_include", "lo"},
        {"orte_tmpdir_base", _folder.path()}};
    for (const auto& [name, value] : parameters)
        words.insert(words.end(), {"--mca", name, value});
    for (const launch::WorkerSetup& place : places) {
        words.insert(words.end(), {"-n", "1", "env"});
        for (const auto& [name, value] : place.environment)
            words.push_back(fmt::format("{}={}", name, value));
        words.insert(words.end(), {"taskset", "--cpu-list", fmt::format("{}", fmt::join(place.cores, ",")),
                                   rankProgram(), form, std::to_string(size), device, stateFile(), ":"});
    }
    words.pop_back();
    _mpirun.emplace("mpirun", words);
}

MpiSimulation::~MpiSimulation() {
    _mpirun->wait(); // Killed, it would leave its shared memory behind.
}

double MpiSimulation::advance(std::size_t steps) {
    return ask(steps);
}

std::vector<float> MpiSimulation::state() {
    ask(0);
    const std::string bytes = test::readFile(stateFile());
    std::vector<float> values(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), values.size() * sizeof(float));
    return values;
}

double MpiSimulation::ask(std::size_t order) {
    _mpirun->writeLine(std::to_string(order));
    const std::string answer = _mpirun->readLine();
    char* end = nullptr;
    const double seconds = std::strtod(answer.c_str(), &end);
    if (answer.empty() || *end != 0)
        throw std::runtime_error("mpirun says: " + answer);
    return seconds;
}

} // namespace jcl::benchmarks
