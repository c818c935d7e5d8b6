#include <jcl/compiler/Clang.h>

#include <jcl/Error.h>
#include <jcl/system/ChildProcess.h>

#include <sys/wait.h>

#include <cstring>

namespace jcl::compiler {

std::optional<std::string> runProgram(const std::vector<std::string>& command, const std::string& input, int errors) {
    system::ChildProcess program(command, {.errors = errors});
    std::optional<std::string> output = program.communicate(input, std::chrono::hours(1));
    if (output)
        program.stop(0);
    if (const auto status = program.status(); status && WIFSIGNALED(*status))
        throw Error(command.front() + " has been ended by a signal: " + strsignal(WTERMSIG(*status)));
    return program.status() == 0 ? std::move(output) : std::nullopt;
}

std::optional<std::string> runClang(std::vector<std::string> arguments, const std::string& input, int errors) {
    arguments.insert(arguments.begin(), JCL_CLANG);
    return runProgram(arguments, input, errors);
}

} // namespace jcl::compiler
