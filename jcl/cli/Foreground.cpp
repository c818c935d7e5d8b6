#include <jcl/cli/Foreground.h>

#include <jcl/system/ChildProcess.h>

#include <fmt/core.h>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace jcl::cli {

int runProgram(const std::vector<std::string>& words, const data::SignalTrap& trap) {
    const std::vector<char*> argv = system::pointersTo(words);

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
    return system::shellStatus(status);
}

} // namespace jcl::cli
