#include <jcl/system/ChildProcess.h>

#include <jcl/Error.h>
#include <jcl/system/Cores.h>

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <functional>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace jcl::system {
namespace {

std::vector<std::string> environmentWith(const std::map<std::string, std::string>& additions) {
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (!additions.contains(std::string(*entry, std::strcspn(*entry, "="))))
            entries.emplace_back(*entry);
    }
    for (const auto& [name, value] : additions)
        entries.push_back(fmt::format("{}={}", name, value));
    return entries;
}

/// With fork, the application would fault on each page that it next writes. `become` may make only system calls.
[[gnu::noinline]] pid_t spawn(const std::function<void()>& become) {
    const pid_t pid = vfork(); // NOLINT(bugprone-unsafe-functions): posix_spawn cannot tie it to its parent
    if (pid == 0) {
        become();
        _exit(127);
    }
    return pid;
}

} // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Setup& setup) {
    const std::vector<std::string> entries = environmentWith(setup.environment);
    const std::vector<char*> argv = pointersTo(command);
    const std::vector<char*> envp = pointersTo(entries);
    sigset_t none;
    sigemptyset(&none);
    const pid_t parent = getpid();

    std::array ends{-1, -1};
    const bool ready =
        access(argv.front(), X_OK) == 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
    const auto become = [&] {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        if (setup.errors >= 0)
            dup2(setup.errors, STDERR_FILENO);
        for (const auto& [resource, most] : setup.limits) { // fails harmlessly if the hard limit is lower
            const rlimit limit{most, most};
            setrlimit(resource, &limit);
        }
        if (getppid() == parent && (setup.folder.empty() || chdir(setup.folder.c_str()) == 0) &&
            (setup.cores.empty() || confineTo(setup.cores)) && (!setup.ownSession || setsid() >= 0) &&
            sigprocmask(SIG_SETMASK, &none, nullptr) == 0)
            execve(argv.front(), argv.data(), envp.data());
    };
    _pid = ready ? spawn(become) : -1;
    if (_pid < 0) {
        const std::string cause = std::strerror(errno);
        close(ends[0]);
        close(ends[1]);
        throw Error(fmt::format("cannot start {}: {}", command.front(), cause));
    }
    close(ends[1]);
    _socket = ends[0];
}

ChildProcess::~ChildProcess() {
    stop(SIGKILL);
    close(_socket);
}

std::optional<std::string> ChildProcess::readLine(std::chrono::milliseconds limit) {
    for (char letter = 0;;) {
        pollfd readable{_socket, POLLIN, 0};
        const int ready = poll(&readable, 1, static_cast<int>(limit.count()));
        if (ready < 0 && errno == EINTR)
            continue;
        if (ready <= 0 || read(_socket, &letter, 1) != 1)
            return std::nullopt;
        if (letter == '\n')
            return std::exchange(_line, {});
        _line += letter;
    }
}

std::optional<std::string> ChildProcess::communicate(std::string_view input, std::chrono::milliseconds limit,
                                                     std::size_t mostBytes) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    std::string output;
    std::vector<char> block(1 << 16);
    while (output.size() <= mostBytes) {
        if (input.empty())
            closeInput();
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
        pollfd ready{_socket, static_cast<short>(input.empty() ? POLLIN : POLLIN | POLLOUT), 0};
        if (left.count() <= 0 || poll(&ready, 1, static_cast<int>(left.count())) == 0)
            return std::nullopt;
        if ((ready.revents & POLLOUT) != 0) {
            const ssize_t sent = send(_socket, input.data(), input.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
            input.remove_prefix(std::max<ssize_t>(sent, 0));
        }
        if ((ready.revents & ~POLLOUT) != 0) {
            const ssize_t got = read(_socket, block.data(), block.size());
            if (got <= 0)
                return output;
            output.append(block.data(), got);
        }
    }
    return std::nullopt;
}

void ChildProcess::write(std::string_view input) const {
    send(_socket, input.data(), input.size(), MSG_NOSIGNAL);
}

void ChildProcess::closeInput() const {
    shutdown(_socket, SHUT_WR);
}

std::optional<int> ChildProcess::status() {
    if (int status = 0; !_status && waitpid(_pid, &status, WNOHANG) != 0)
        _status = status;
    return _status;
}

void ChildProcess::stop(int signal) {
    if (_status)
        return;
    if (signal != 0) {
        kill(_pid, signal);
        kill(_pid, SIGCONT);
    }
    int status = 0;
    while (waitpid(_pid, &status, 0) < 0 && errno == EINTR) {
    }
    _status = status;
}

CapturedErrors::CapturedErrors() : _file(memfd_create("errors", MFD_CLOEXEC)) {
    if (_file < 0)
        throw Error(fmt::format("cannot make a file for a program's errors: {}", std::strerror(errno)));
}

CapturedErrors::~CapturedErrors() {
    close(_file);
}

std::string CapturedErrors::text() const {
    std::string text(std::max<off_t>(lseek(_file, 0, SEEK_END), 0), '\0');
    text.resize(std::max<ssize_t>(pread(_file, text.data(), text.size(), 0), 0));
    return text;
}

std::vector<char*> pointersTo(const std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (const std::string& word : words)
        pointers.push_back(const_cast<char*>(word.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

int awaitSignal(int pid) {
    siginfo_t info{};
    while (waitid(P_PID, pid, &info, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
    }
    return info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED ? info.si_status : 0;
}

int shellStatus(int status) {
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::string ownProgram() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

} // namespace jcl::system
