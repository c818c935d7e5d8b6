#include <tests/bench/harness/Subprocess.h>

#include <Poco/Pipe.h>
#include <Poco/PipeStream.h>
#include <Poco/Process.h>

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <optional>
#include <stdexcept>

namespace jcl::benchmarks {

struct Subprocess::State {
    Poco::Pipe pipe;
    Poco::PipeInputStream output{pipe};
    std::optional<Poco::ProcessHandle> running;
};

Subprocess::Subprocess(const std::vector<std::string>& arguments, Output output) : _state(std::make_unique<State>()) {
    _state->running = Poco::Process::launch(std::filesystem::read_symlink("/proc/self/exe"), arguments, nullptr,
                                            output == Output::Captured ? &_state->pipe : nullptr, nullptr);
}

Subprocess::~Subprocess() {
    if (_state->running) {
        Poco::Process::kill(*_state->running);
        wait();
    }
}

std::string Subprocess::readLine() {
    std::string line;
    if (!std::getline(_state->output, line))
        throw std::runtime_error("a process of the benchmark ended early");
    return line;
}

int Subprocess::wait() {
    const int status = _state->running->wait();
    _state->running.reset();
    return status;
}

void Subprocess::limitLife(unsigned seconds) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(seconds);
}

} // namespace jcl::benchmarks
