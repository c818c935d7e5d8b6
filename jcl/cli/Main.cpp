#include <jcl/cli/CommandLine.h>
#include <jcl/cli/job/Suggestion.h>
#include <jcl/data/SignalTrap.h>

#include <fmt/core.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

namespace jcl::cli {
namespace {

constexpr int failureStatus = 1;
constexpr int usageStatus = 2;

std::vector<Command> commands() {
    return {runCommand(),    devicesCommand(), statusCommand(), doctorCommand(), launchCommand(),
            keygenCommand(), benchCommand(),   nodeCommand(),   rankCommand()};
}

std::string overview() {
    std::string text = "usage: jcl COMMAND [FLAGS]\n"
                       "Runs OpenCL jobs on the devices of many machines at once.\n\n";
    for (const Command& command : commands())
        text += command.summary.empty() ? "" : fmt::format("  {:<9}{}\n", command.name, command.summary);
    return text + "\n'jcl COMMAND --help' lists a command's flags. 'jcl --version' prints the version.\n";
}

Command commandNamed(const std::string& name) {
    std::vector<std::string_view> names;
    for (const Command& command : commands()) {
        if (command.name == name)
            return command;
        if (!command.summary.empty())
            names.push_back(command.name);
    }
    throw UsageError(unknownName("command", name, names));
}

/// Sets `helpTopic` to the command whose --help the user should read after a UsageError.
int dispatch(std::span<const std::string> words, std::string& helpTopic) {
    if (words.empty()) {
        fmt::print(stderr, "{}", overview());
        return usageStatus;
    }
    if (words[0] == "--version") {
        fmt::print("jcl {}\n", JCL_COMMAND_VERSION);
        return 0;
    }
    if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
        fmt::print("{}", words.size() == 1 ? overview() : CommandLine::help(commandNamed(words[1])));
        return 0;
    }
    const Command command = commandNamed(words[0]);
    helpTopic += " " + words[0];
    const CommandLine line(command, words.subspan(1));
    if (!line.has("help"))
        return command.run(line);
    fmt::print("{}", CommandLine::help(command));
    return 0;
}

int statusOf(const std::vector<std::string>& words) {
    std::string helpTopic = "jcl";
    try {
        const int status = dispatch(words, helpTopic);
        if (std::fflush(stdout) != 0)
            throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
        return status;
    } catch (const data::SignalTrap::Interrupted& interrupted) {
        // Dying of the signal, and not just exiting, also stops the shell script that runs this.
        std::signal(interrupted.signal, SIG_DFL);
        std::raise(interrupted.signal);
        return failureStatus;
    } catch (const UsageError& error) {
        fmt::print(stderr, "jcl: {}\nSee '{} --help'.\n", error.what(), helpTopic);
        return usageStatus;
    } catch (const std::exception& error) {
        fmt::print(stderr, "jcl: {}\n", error.what());
        return failureStatus;
    }
}

} // namespace
} // namespace jcl::cli

int main(int argc, char** argv) {
    std::signal(SIGCHLD, SIG_DFL); // if it was inherited as ignored, the status of a child would be lost
    return jcl::cli::statusOf({argv + 1, argv + argc});
}
