#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jcl::system {

/// A program whose standard input and output are a socket to this object. It is killed when this object goes, and
/// when the thread that started it ends.
class ChildProcess {
public:
    /// `environment` is added to this process's. It is pinned to `cores`, if any are given. Throws jcl::Error.
    explicit ChildProcess(const std::vector<std::string>& command,
                          const std::map<std::string, std::string>& environment = {},
                          const std::vector<int>& cores = {});
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    [[nodiscard]] int pid() const { return _pid; }

    /// Its next line of output, without the end. None if it ends first, or `limit` passes.
    std::optional<std::string> readLine(std::chrono::milliseconds limit);

    /// Gives it all of its input, and returns all of its output. None if `limit` passes first.
    std::optional<std::string> converse(std::string_view input, std::chrono::milliseconds limit);

    /// Ends its input.
    void closeInput() const;

    /// Its status as waitpid gives it, if it has ended. Does not wait.
    std::optional<int> status();

    /// Sends the signal, unless that is 0, and waits for the end.
    void stop(int signal);

private:
    int _pid = 0;
    int _socket = -1;
    std::optional<int> _status;
};

/// Waits until that child has ended, and leaves it to be reaped. Returns the signal that ended it, or 0.
int awaitSignal(int pid);

/// The path of the running program.
std::string ownProgram();

} // namespace jcl::system
