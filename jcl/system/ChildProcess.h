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
    struct Setup {
        std::map<std::string, std::string> environment = {}; ///< Added to this process's.
        std::vector<int> cores = {};                         ///< To pin it to, if any.
        bool ownSession = false;                             ///< The terminal's signals do not reach it.
    };

    /// Throws jcl::Error.
    ChildProcess(const std::vector<std::string>& command, const Setup& setup);
    explicit ChildProcess(const std::vector<std::string>& command) : ChildProcess(command, Setup{{}, {}, false}) {}
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    [[nodiscard]] int pid() const { return _pid; }

    /// Its next line of output, without the end. None if it ends first, or says nothing for `limit`.
    std::optional<std::string> readLine(std::chrono::milliseconds limit);

    /// Gives it all of its input, and returns all of its output. None if `limit` passes first.
    std::optional<std::string> converse(std::string_view input, std::chrono::milliseconds limit);

    /// Gives it a little input. If it has ended, nothing happens.
    void write(std::string_view input) const;

    /// Ends its input.
    void closeInput() const;

    /// Its status as waitpid gives it, if it has ended. Does not wait.
    std::optional<int> status();

    /// Sends the signal, unless that is 0, and waits for the end.
    void stop(int signal);

private:
    int _pid = 0;
    int _socket = -1;
    std::string _line; // so far
    std::optional<int> _status;
};

/// Waits until that child has ended, and leaves it to be reaped. Returns the signal that ended it, or 0.
int awaitSignal(int pid);

/// What a shell makes of a status from waitpid.
int shellStatus(int status);

/// The path of the running program.
std::string ownProgram();

} // namespace jcl::system
