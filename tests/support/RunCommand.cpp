#include <tests/support/RunCommand.h>

#include <jcl/system/ChildProcess.h>
#include <tests/support/TempFolder.h>

#include <sys/wait.h>
#include <thread>

namespace jcl::test {

CommandResult runCommand(const std::vector<std::string>& words, const std::map<std::string, std::string>& environment) {
    const TempFolder folder;
    std::vector<std::string> command{"/bin/sh", "-c", R"(exec timeout -k 5 120 "$@" </dev/null >"$0/out" 2>"$0/err")",
                                     folder.path()};
    command.insert(command.end(), words.begin(), words.end());
    system::ChildProcess child(command, {environment});
    std::optional<int> status;
    while (!(status = child.status()))
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return {system::shellStatus(*status), readFile(folder.path() / "out"), readFile(folder.path() / "err")};
}

} // namespace jcl::test
