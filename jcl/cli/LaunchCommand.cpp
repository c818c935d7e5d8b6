#include <jcl/Error.h>
#include <jcl/cli/CommandLine.h>
#include <jcl/cli/Foreground.h>
#include <jcl/engine/WorkerUnavailable.h>
#include <jcl/launch/LocalCluster.h>
#include <jcl/launch/Platforms.h>
#include <jcl/launch/RemoteCluster.h>
#include <jcl/settings/Settings.h>
#include <jcl/system/Cores.h>
#include <jcl/system/Installation.h>

#include <Poco/StringTokenizer.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace jcl::cli {
namespace {

using launch::Words;

std::size_t countOf(const CommandLine& line, const std::string& flag, std::size_t most) {
    const std::string& text = line.value(flag);
    std::size_t count = 0;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
    if (end != text.data() + text.size() || count < 1 || count > most)
        throw UsageError(fmt::format("--{} takes a number of {} from 1 to {}, not \"{}\"", flag,
                                     flag == "mpi" ? "ranks" : "workers", most, text));
    return count;
}

/// The flag that says how to start the workers. Empty if there is none.
std::string wayOf(const CommandLine& line) {
    std::string way;
    for (const char* flag : {"local", "ssh", "slurm", "mpi"}) {
        if (line.has(flag) && !way.empty())
            throw UsageError(fmt::format("--{} and --{} exclude each other", way, flag));
        way = line.has(flag) ? flag : way;
    }
    for (const char* setting : {"workers", "key-file"}) {
        if (!way.empty() && line.options().values().contains(setting))
            throw UsageError(
                fmt::format("--{} makes its own workers and key, so --{} cannot go with it", way, setting));
    }
    for (const char* flag : {"replicated", "host", "hostfile"}) {
        if (line.has(flag) && way != "mpi")
            throw UsageError(fmt::format("--{} needs --mpi", flag));
    }
    for (const char* flag : {"pass", "interface", "remote-jcl"}) {
        if (line.has(flag) && (way.empty() || way == "local"))
            throw UsageError(fmt::format("--{} needs --ssh, --slurm or --mpi", flag));
    }
    if (line.has("replicated") && (line.has("interface") || line.options().values().contains("ports")))
        throw UsageError("with --replicated MPI chooses the network, so --interface and --ports cannot go with it");
    return way;
}

/// Hands settings on to the programs that this one starts.
void exportSettings(const Options& options) {
    for (const settings::Setting& setting : settings::table())
        if (const auto found = options.values().find(std::string(setting.name)); found != options.values().end())
            ::setenv(setting.variable().c_str(), found->second.c_str(), 1);
}

/// `arguments` are those of `jcl` on each node.
std::vector<launch::Starter> startersOf(const CommandLine& line, Words arguments) {
    arguments.insert(arguments.begin(), line.has("remote-jcl") ? line.value("remote-jcl") : system::ownProgram());
    Words options = line.values("pass");
    for (const std::string flag : {"host", "hostfile"}) {
        if (line.has(flag))
            options.insert(options.end(), {"--" + flag, line.value(flag)});
    }
    if (line.has("mpi"))
        return {launch::mpiStarter(countOf(line, "mpi", 65536), options, arguments, !line.has("replicated"))};
    if (line.has("slurm"))
        return launch::slurmStarters(options, arguments);
    using Poco::StringTokenizer;
    const StringTokenizer hosts(line.value("ssh"), ", \n",
                                StringTokenizer::TOK_TRIM | StringTokenizer::TOK_IGNORE_EMPTY);
    if (hosts.count() == 0)
        throw UsageError("--ssh takes the names of hosts, separated by commas");
    return launch::sshStarters({hosts.begin(), hosts.end()}, options, arguments);
}

int runOnGrid(const CommandLine& line, const data::SignalTrap& trap) {
    launch::useJclOnly(settings::Settings().cacheFolder());
    return runProgram(line.operands(), trap);
}

int launchHere(const CommandLine& line, std::size_t count, const data::SignalTrap& trap) {
    system::PrivateFolder::removeAbandoned();
    launch::LocalCluster cluster;
    for (std::size_t i = 0; i < count; ++i) {
        // After a Ctrl-C, the program may still need its workers to save its state.
        cluster.add({.cores = system::shareOfCores(i, count), .ownSession = true});
        trap.check();
    }
    exportSettings(cluster.options());
    return runOnGrid(line, trap);
}

int launchOnNodes(const CommandLine& line, const settings::Settings& settings, const data::SignalTrap& trap) {
    launch::NodeConfig config;
    config.addresses = launch::ownAddresses(line.has("interface") ? line.value("interface") : "");
    if (line.has("interface") && config.addresses.empty())
        throw Error(fmt::format("this machine has no address on the interface '{}'", line.value("interface")));
    for (const std::string name : {"cores", "memory", "encrypt", "ports"}) {
        if (line.options().values().contains(name))
            config.flags.push_back(fmt::format("--{}={}", name, settings.text(name)));
    }
    const bool requiresAll = settings.requiresAll();
    const launch::RemoteCluster cluster(startersOf(line, {"node"}), config, [&] { trap.check(); });
    if (cluster.workers().empty() || (requiresAll && !cluster.failures().empty()))
        throw Error(fmt::to_string(fmt::join(cluster.failures(), "\njcl: ")));
    std::ranges::for_each(cluster.failures(), engine::warnOfUnavailable);
    exportSettings(
        Options().set("workers", fmt::to_string(fmt::join(cluster.workers(), ","))).set("key-file", cluster.keyFile()));
    return runOnGrid(line, trap);
}

int launchReplicated(const CommandLine& line, const data::SignalTrap& trap) {
    std::ignore = system::installedLibrary("libjcl-ranks.so");
    Words arguments{"rank", "--"};
    arguments.insert(arguments.end(), line.operands().begin(), line.operands().end());
    return runProgram(startersOf(line, arguments).front().command, trap);
}

int launchProgram(const CommandLine& line) {
    if (line.operands().empty())
        throw UsageError("name a command to run, after --");
    const std::string way = wayOf(line);
    const settings::Settings settings(line.options());
    // The program would only find no devices, and its message would name a variable in place of the flag.
    settings.checkForClient();
    std::ignore = std::tuple(settings.presentsGpus(), settings.singleDevice(), settings.split(), settings.placement(),
                             settings.reportFile());
    exportSettings(line.options());

    const data::SignalTrap trap;
    if (line.has("replicated"))
        return launchReplicated(line, trap);
    if (way == "local" || (way.empty() && settings.workers().empty()))
        return launchHere(line, way.empty() ? 1 : countOf(line, "local", 256), trap);
    return way.empty() ? runOnGrid(line, trap) : launchOnNodes(line, settings, trap);
}

} // namespace

Command launchCommand() {
    return {.name = "launch",
            .usage = "[FLAGS] -- COMMAND [ARGUMENTS]",
            .summary = "Runs a program with the grid as its OpenCL platform",
            .flags = {{"local", "N", "Starts N workers on this machine, each on its own share of the cores"},
                      {"ssh", "HOSTS", "Starts a worker on each of these hosts, separated by commas"},
                      {"slurm", "", "Starts a worker on each node of the present Slurm allocation"},
                      {"mpi", "N", "Starts N workers with mpirun"},
                      {"replicated", "", "With --mpi, runs the program itself on every rank, with no central host"},
                      {"host", "HOSTS", "Is passed on to mpirun"},
                      {"hostfile", "FILE", "Is passed on to mpirun"},
                      {"pass", "WORD", "Passes one more word on to ssh, srun or mpirun", true},
                      {"interface", "NAME", "The network of this machine's on which the workers should listen"},
                      {"ports", "A-B", "The ports that the nodes' firewalls let through, if not all"},
                      {"remote-jcl", "PATH", "Where jcl is on the nodes, if not where it is here"}},
            .run = launchProgram,
            .wrapsProgram = true};
}

} // namespace jcl::cli
