#include <tests/bench/harness/Subprocess.h>

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

std::vector<std::string> onPath(const std::string& program, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"/usr/bin/env", program});
    return arguments;
}

} // namespace

Subprocess::Subprocess(const std::string& program, const std::vector<std::string>& arguments)
    : _process(onPath(program, arguments)) {}

std::string Subprocess::readLine() {
    if (auto line = nextLine())
        return std::move(*line);
    throw std::runtime_error("a process of the benchmark ended early");
}

int Subprocess::wait() {
    _process.closeInput();
    _process.stop(0);
    return system::shellStatus(_process.status().value());
}

void Subprocess::limitLife(unsigned seconds) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(seconds);
}

} // namespace jcl::benchmarks
