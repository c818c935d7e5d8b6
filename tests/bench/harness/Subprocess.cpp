#include <tests/bench/harness/Subprocess.h>

#include <jcl/system/ChildProcess.h>

#include <Poco/Pipe.h>
#include <Poco/PipeStream.h>
#include <Poco/Process.h>

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <stdexcept>

namespace jcl::benchmarks {

struct Subprocess::State {
    Poco::Pipe pipe;
    Poco::PipeInputStream output{pipe};
    Poco::Pipe input;
    std::optional<Poco::ProcessHandle> running;
};

Subprocess::Subprocess(const std::vector<std::string>& arguments, Output output)
    : Subprocess(system::ownProgram(), arguments, output) {}

Subprocess::Subprocess(const std::string& program, const std::vector<std::string>& arguments, Output output)
    : _state(std::make_unique<State>()) {
    fcntl(_state->input.writeHandle(), F_SETFD, FD_CLOEXEC); // A copy in a later child would keep the input open.
    _state->running = Poco::Process::launch(program, arguments, &_state->input,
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

void Subprocess::writeLine(const std::string& line) {
    const std::string text = line + '\n';
    _state->input.writeBytes(text.data(), static_cast<int>(text.size()));
}

int Subprocess::wait() {
    _state->input.close(Poco::Pipe::CLOSE_WRITE);
    const int status = _state->running->wait();
    _state->running.reset();
    return status;
}

void Subprocess::limitLife(unsigned seconds) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(seconds);
}

} // namespace jcl::benchmarks
