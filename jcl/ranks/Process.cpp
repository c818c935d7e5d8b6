// Which process and which threads are the replicated program's, and what becomes of their output.

#include <jcl/ranks/Process.h>

#include <jcl/launch/RankVariables.h>
#include <jcl/ranks/Council.h>
#include <jcl/ranks/Input.h>

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

namespace jcl::ranks {
namespace {

bool replicated = false;
bool leader = false;
int usersErrors = STDERR_FILENO;
int unseenErrors = -1;
[[gnu::tls_model("initial-exec")]] thread_local int asides = 0;
[[gnu::tls_model("initial-exec")]] thread_local bool isMainThread = false;

long numberIn(const char* variable) {
    const char* text = std::getenv(variable);
    return text != nullptr ? std::strtol(text, nullptr, 10) : -1;
}

/// A process can meet the other ranks only once, so these leave that to the program that they become.
bool isWrapper() {
    constexpr std::array wrappers{"sh", "dash", "bash", "zsh", "env", "nice", "numactl", "stdbuf", "taskset"};
    std::array<char, 4096> path{};
    std::string_view name(path.data(), std::max<ssize_t>(readlink("/proc/self/exe", path.data(), path.size()), 0));
    name.remove_prefix(name.rfind('/') + 1);
    return std::ranges::count(wrappers, name) != 0;
}

[[gnu::constructor]] void begin() {
    if (numberIn(launch::starterVariable) != getppid() || isWrapper())
        return;
    if (constexpr const char* met = "JCL_RANK_MET"; numberIn(met) == 1 || setenv(met, "1", 1) != 0) {
        complain("jcl: a replicated program cannot replace itself with another\n");
        _exit(1);
    }
    shareInput(Council::get());
    leader = numberIn(launch::rankVariable) == 0;
    if (!leader) {
        usersErrors = static_cast<int>(numberIn(launch::errorsVariable));
        unseenErrors = memfd_create("errors", MFD_CLOEXEC);
        dup2(unseenErrors, STDERR_FILENO);
    }
    pthread_atfork(nullptr, nullptr, [] { replicated = false; });
    replicated = isMainThread = true;
}

[[gnu::destructor]] void end() {
    if (std::exchange(replicated, false))
        Council::get().adjourn();
}

} // namespace

Caller caller() {
    return !replicated || asides > 0 ? Caller::Other : isMainThread ? Caller::MainThread : Caller::OtherThread;
}

bool leads() {
    return leader;
}

void complain(std::string_view text) {
    constexpr off_t most = 2000;
    const off_t size = std::max<off_t>(lseek(unseenErrors, 0, SEEK_CUR), 0);
    std::string all(std::min(size, most), '\0');
    all.resize(std::max<ssize_t>(pread(unseenErrors, all.data(), all.size(), size - std::ssize(all)), 0));
    all += text;
    std::ignore = write(usersErrors, all.data(), all.size());
}

} // namespace jcl::ranks

using namespace jcl::ranks; // NOLINT(google-build-using-namespace): the C library's names are global

jcl::transport::Ranks* jclRanks() {
    return replicated ? &Council::get() : nullptr;
}

void jclStepAside(int step) {
    asides += step;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

JCL_INSTEAD int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                               void* argument) {
    if (asides == 0)
        return JCL_REAL(pthread_create)(thread, attributes, body, argument);
    using Start = std::pair<void* (*)(void*), void*>;
    const auto aside = [](void* given) {
        const Start start = *std::unique_ptr<Start>(static_cast<Start*>(given));
        asides = 1;
        return start.first(start.second);
    };
    auto start = std::make_unique<Start>(body, argument);
    const int error = JCL_REAL(pthread_create)(thread, attributes, aside, start.get());
    if (error == 0)
        std::ignore = start.release();
    return error;
}

/// Drivers print for kernels in this way. The text goes to the first rank with the launch's completion.
JCL_INSTEAD ssize_t write(int file, const void* bytes, size_t size) {
    if (file != STDOUT_FILENO || !replicated || asides == 0)
        return JCL_REAL(write)(file, bytes, size);
    Council::get().print({static_cast<const char*>(bytes), size});
    return static_cast<ssize_t>(size);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
