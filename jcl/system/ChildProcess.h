#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jcl::system {

/// A child process whose standard input and output are a socket to this object. The child is killed when this object is
/// destroyed, or when the thread that started it ends.
class ChildProcess {
public:
    struct Setup {
        std::map<std::string, std::string> environment = {}; ///< Added to this process's.
        std::vector<int> cores = {};                         ///< The cores to pin the child to, if any.
        bool ownSession = false;                             ///< The terminal's signals do not reach it.
        std::string folder = {};                             ///< Its working folder, if not this process's.
        int errors = -1;                                     ///< Its standard error, if not this process's.
        std::map<int, std::uint64_t> limits = {};            ///< Keyed by setrlimit's RLIMIT_* values.
    };

    /// Throws jcl::Error.
    ChildProcess(const std::vector<std::string>& command, const Setup& setup);
    explicit ChildProcess(const std::vector<std::string>& command)
        : ChildProcess(command, Setup{{}, {}, false, {}, -1, {}}) {}
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    [[nodiscard]] int pid() const { return _pid; }

    /// The child's next line of output, without the newline. None if the child ends first, or is silent for `limit`.
    std::optional<std::string> readLine(std::chrono::milliseconds limit);

    /// Sends the child all of its input, and returns all of its output. None if `limit` passes first, or the output
    /// exceeds `mostBytes`.
    std::optional<std::string> communicate(std::string_view input, std::chrono::milliseconds limit,
                                           std::size_t mostBytes = SIZE_MAX);

    /// Sends the child a short input. Does nothing if the child has ended.
    void write(std::string_view input) const;

    void closeInput() const;

    /// The status from waitpid, if the child has ended. Does not wait.
    std::optional<int> status();

    /// Sends the signal, unless it is 0, and waits until the child ends.
    void stop(int signal);

private:
    int _pid = 0;
    int _socket = -1;
    std::string _line; // the part of the next line that has been read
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
    [[nodiscard]] std::string text() const;

private:
    const int _file;
};

/// The words as exec takes them, with a null pointer last. They must outlive the result.
std::vector<char*> pointersTo(const std::vector<std::string>& words);

/// Waits until the child has ended, without reaping it. Returns the signal that ended it, or 0.
int awaitSignal(int pid);

/// Converts a status from waitpid to a shell's exit code.
int shellStatus(int status);

std::string ownProgram();

} // namespace jcl::system
