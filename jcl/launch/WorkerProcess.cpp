#include <jcl/launch/WorkerProcess.h>

#include <jcl/Error.h>
#include <jcl/launch/Installation.h>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace jcl::launch {
namespace {

std::vector<std::string> commandFor(const WorkerSetup& setup) {
    std::vector<std::string> command{installedProgram("jcl-worker"),
                                     "--listen=" + setup.host + ":" + std::to_string(setup.port)};
    command.insert(command.end(), setup.arguments.begin(), setup.arguments.end());
    return command;
}

} // namespace

WorkerProcess::WorkerProcess(const WorkerSetup& setup) : _process(commandFor(setup), {setup.environment, setup.cores}) {
    constexpr std::string_view ready = "Listening on ";
    while (const auto line = _process.readLine(std::chrono::minutes(2))) {
        if (line->starts_with(ready)) {
            _address = line->substr(ready.size());
            return;
        }
    }
    throw Error("a worker did not start");
}

WorkerProcess::~WorkerProcess() {
    _process.stop(SIGINT);
}

std::vector<int> WorkerProcess::executors() const {
    const std::string mine = "PPid:\t" + std::to_string(pid());
    std::vector<int> children;
    for (const auto& process : std::filesystem::directory_iterator("/proc")) {
        const int id = std::atoi(process.path().filename().c_str());
        std::ifstream status(process.path() / "status");
        for (std::string line; id > 0 && std::getline(status, line);) {
            if (line == mine)
                children.push_back(id);
        }
    }
    return children;
}

} // namespace jcl::launch
