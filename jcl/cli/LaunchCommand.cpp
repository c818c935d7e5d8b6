#include <jcl/cli/CommandLine.h>
#include <jcl/cli/SignalTrap.h>
#include <jcl/launch/LocalCluster.h>
#include <jcl/launch/Platforms.h>
#include <jcl/settings/Settings.h>
#include <jcl/system/Cores.h>

#include <fmt/core.h>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <system_error>

namespace jcl::cli {
namespace {

std::size_t workerCount(const CommandLine& line) {
    constexpr std::size_t most = 256;
    const std::string& text = line.value("local");
    std::size_t count = 0;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
    if (end != text.data() + text.size() || count < 1 || count > most)
        throw UsageError(fmt::format("--local takes a number of workers from 1 to {}, not \"{}\"", most, text));
    for (const char* setting : {"workers", "key-file"})
        if (line.options().values().contains(setting))
            throw UsageError(fmt::format("--local makes its own workers and key, so --{} cannot go with it", setting));
    return count;
}

/// Hands settings on to the programs that this one starts.
void exportSettings(const Options& options) {
    for (const settings::Setting& setting : settings::table())
        if (const auto found = options.values().find(std::string(setting.name)); found != options.values().end())
            ::setenv(setting.variable().c_str(), found->second.c_str(), 1);
}

void startWorkers(launch::LocalCluster& cluster, std::size_t count, const SignalTrap& trap) {
    const std::vector<int> cores = system::allowedCores();
    for (std::size_t i = 0; i < count; ++i) {
        launch::WorkerSetup setup;
        if (cores.size() >= count)
            setup.cores.assign(cores.data() + i * cores.size() / count, cores.data() + (i + 1) * cores.size() / count);
        cluster.add(setup);
        trap.check();
    }
}

/// Returns the program's status as a shell gives it.
int runProgram(std::vector<std::string> words, const SignalTrap& trap) {
    std::vector<char*> argv;
    argv.reserve(words.size() + 1);
    for (std::string& word : words)
        argv.push_back(word.data());
    argv.push_back(nullptr);

    pid_t child = 0;
    if (const int error = ::posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ); error != 0) {
        fmt::print(stderr, "jcl: cannot run {}: {}\n", words[0], std::strerror(error));
        return error == ENOENT ? 127 : 126;
    }
    trap.forwardTo(child);
    int status = 0;
    if (::waitpid(child, &status, 0) < 0)
        throw std::system_error(errno, std::generic_category(), "cannot wait for " + words[0]);
    trap.forwardTo(0);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int launchProgram(const CommandLine& line) {
    if (line.operands().empty())
        throw UsageError("name a command to run, after --");
    const bool configured = !settings::Settings(line.options()).workers().empty();
    const std::size_t count = line.has("local") ? workerCount(line) : std::size_t{configured ? 0U : 1U};
    exportSettings(line.options());
    std::signal(SIGCHLD, SIG_DFL); // if it was inherited as ignored, the program's status would be lost

    const SignalTrap trap;
    std::optional<launch::LocalCluster> cluster;
    if (count > 0) {
        startWorkers(cluster.emplace(), count, trap);
        exportSettings(cluster->options());
    }
    const launch::OnlyPlatform platform;
    return runProgram(line.operands(), trap);
}

} // namespace

Command launchCommand() {
    return {.name = "launch",
            .usage = "[FLAGS] -- COMMAND [ARGUMENTS]",
            .summary = "Runs a program with the grid as its OpenCL platform",
            .flags = {{"local", "N", "Starts N workers on this machine, each on its own share of the cores"}},
            .run = launchProgram,
            .wrapsProgram = true};
}

} // namespace jcl::cli
