// What `jcl launch` has Slurm, MPI or ssh run on each node.

#include <jcl/cli/CommandLine.h>
#include <jcl/cli/Foreground.h>
#include <jcl/launch/Node.h>
#include <jcl/launch/Platforms.h>
#include <jcl/settings/Settings.h>
#include <jcl/system/Installation.h>
#include <jcl/system/RankVariables.h>

#include <Poco/Environment.h>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>
#include <iostream>

namespace jcl::cli {
namespace {

int serveNode(const CommandLine& /*line*/) {
    std::string line = Poco::Environment::get(launch::configVariable, "");
    const bool hasInput = line.empty();
    if (hasInput)
        std::getline(std::cin, line);
    const launch::NodeConfig config = launch::NodeConfig::parse(line);
    for (const char* clients : {launch::configVariable, "JCL_DEVICES", "JCL_WORKERS"})
        unsetenv(clients);
    const data::SignalTrap trap;
    const launch::Node node(config, settings::Settings().text("devices"));
    std::cout << node.reply().line() << std::flush;
    // Keep running even if no worker started: mpirun ends all the nodes when one exits.
    std::array ends{pollfd{hasInput ? STDIN_FILENO : -1, POLLIN, 0}, pollfd{STDOUT_FILENO, 0, 0}};
    while (poll(ends.data(), ends.size(), 200) <= 0)
        trap.check();
    return 0;
}

int runRank(const CommandLine& line) {
    using Poco::Environment;
    const std::string rank = Environment::get(system::rankVariable, "");
    if (rank.empty() || line.operands().empty())
        throw UsageError("this is for `jcl launch --mpi N --replicated`, with Open MPI");
    const data::SignalTrap trap;
    launch::takeOwnCores();
    launch::useJclOnly(settings::Settings().cacheFolder());
    const std::string preloaded = Environment::get("LD_PRELOAD", "");
    Environment::set("LD_PRELOAD",
                     preloaded + (preloaded.empty() ? "" : ":") + system::installedLibrary("libjcl-ranks.so"));
    Environment::set(system::starterVariable, std::to_string(getpid()));
    const int errors = dup(STDERR_FILENO);
    Environment::set(system::errorsVariable, std::to_string(errors));
    if (const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC); rank != "0") {
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
    }
    const int status = runProgram(line.operands(), trap);
    // SIGTERM and SIGINT mean that all the ranks were told to stop, so they are not reported as a loss.
    if (const int signal = status - 128; signal > 0 && signal < NSIG && signal != SIGTERM && signal != SIGINT)
        dprintf(errors, "jcl: rank %s on %s is lost: %s\n", rank.c_str(), Environment::nodeName().c_str(),
                strsignal(signal));
    else if (rank != "0" && (status == 126 || status == 127))
        dprintf(errors, "jcl: rank %s on %s cannot run the command\n", rank.c_str(), Environment::nodeName().c_str());
    return status;
}

} // namespace

Command nodeCommand() {
    return {.name = "node", .usage = "", .summary = {}, .flags = {}, .run = serveNode, .onlySetting = "none"};
}

Command rankCommand() {
    return {.name = "rank",
            .usage = "-- COMMAND",
            .summary = {},
            .flags = {},
            .run = runRank,
            .onlySetting = "none",
            .wrapsProgram = true};
}

} // namespace jcl::cli
