#include <jcl/launch/WorkerProcess.h>

#include <jcl/Error.h>
#include <jcl/system/Installation.h>
#include <transport/Address.h>

#include <algorithm>
#include <csignal>

namespace jcl::launch {
namespace {

std::vector<std::string> commandFor(const WorkerSetup& setup) {
    std::vector<std::string> command{system::installedProgram("jcl-worker"),
                                     "--listen=" + transport::Address{setup.host, setup.port}.text()};
    if (std::ranges::none_of(setup.arguments, [](const std::string& word) { return word.starts_with("--http"); }))
        command.emplace_back("--http=off"); // the port in jcl.conf is that of the machine's own worker
    command.insert(command.end(), setup.arguments.begin(), setup.arguments.end());
    return command;
}

} // namespace

WorkerProcess::WorkerProcess(const WorkerSetup& setup)
    : _process(commandFor(setup), {setup.environment, setup.cores, setup.ownSession}) {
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

} // namespace jcl::launch
