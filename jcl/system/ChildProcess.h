#pragma once

#include <chrono>
#include <cstdint>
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
        std::string folder = {};                             ///< To start it in, if not this process's.
        int errors = -1;                                     ///< Its standard error, if not this process's.
        std::map<int, std::uint64_t> limits = {};            ///< By the resources of setrlimit.
    };

    /// Throws jcl::Error.
    ChildProcess(const std::vector<std::string>& command, const Setup& setup);
    explicit ChildProcess(const std::vector<std::string>& command)
        : ChildProcess(command, Setup{{}, {}, false, {}, -1, {}}) {}
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    [[nodiscard]] int pid() const { return _pid; }

    /// Its next line of output, without the end. None if it ends first, or says nothing for `limit`.
    std::optional<std::string> readLine(std::chrono::milliseconds limit);

    /// Gives it all of its input, and returns all of its output. None if `limit` passes first, or the output exceeds
    /// `mostBytes`.
    std::optional<std::string> converse(std::string_view input, std::chrono::milliseconds limit,
                                        std::size_t mostBytes = SIZE_MAX);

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

/// A file in memory for a child's standard error.
class CapturedErrors {
public:
    /// Throws jcl::Error.
    CapturedErrors();
    CapturedErrors(const CapturedErrors&) = delete;
    CapturedErrors& operator=(const CapturedErrors&) = delete;
    ~CapturedErrors();

    [[nodiscard]] int descriptor() const { return _file; }
    /// All that has been written.
    [[nodiscard]] std::string text() const;

private:
    const int _file;
};

/// Waits until that child has ended, and leaves it to be reaped. Returns the signal that ended it, or 0.
int awaitSignal(int pid);

/// What a shell makes of a status from waitpid.
int shellStatus(int status);

/// The path of the running program.
std::string ownProgram();

} // namespace jcl::system
