// Tracks which process and which threads belong to the replicated program.

#include <jcl/ranks/Process.h>

#include <jcl/ranks/Input.h>
#include <jcl/ranks/Output.h>
#include <jcl/ranks/RankConsensus.h>
#include <jcl/system/RankVariables.h>

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <utility>

namespace jcl::ranks {
namespace {

bool replicated = false;
bool firstRank = false;
int exitStatus = 0;
[[gnu::tls_model("initial-exec")]] thread_local int unreplicated = 0; // the number of open `Unreplicated` scopes
[[gnu::tls_model("initial-exec")]] thread_local bool isMainThread = false;

long numberIn(const char* variable) {
    const char* text = std::getenv(variable);
    return text != nullptr ? std::strtol(text, nullptr, 10) : -1;
}

/// A process can initialize MPI only once, so shells and similar wrappers leave that to the program that they exec.
bool isWrapper() {
    constexpr std::array wrappers{"sh", "dash", "bash", "zsh", "env", "nice", "numactl", "stdbuf", "taskset"};
    std::array<char, 4096> path{};
    std::string_view name(path.data(), std::max<ssize_t>(readlink("/proc/self/exe", path.data(), path.size()), 0));
    name.remove_prefix(name.rfind('/') + 1);
    return std::ranges::count(wrappers, name) != 0;
}

[[gnu::constructor]] void begin() {
    if (numberIn(system::starterVariable) != getppid() || isWrapper())
        return;
    if (constexpr const char* met = "JCL_RANK_MET"; numberIn(met) == 1 || setenv(met, "1", 1) != 0) {
        complain("jcl: a replicated program cannot replace itself with another\n");
        _exit(1);
    }
    if (std::cmp_not_equal(RankConsensus::get().place().count, numberIn(system::rankCountVariable))) {
        complain("jcl: the ranks cannot find each other, since mpirun and libmpi.so are of different versions of Open "
                 "MPI; have PATH and LD_LIBRARY_PATH name the same\n");
        _exit(1);
    }
    shareInput(RankConsensus::get());
    firstRank = numberIn(system::rankVariable) == 0;
    if (!firstRank)
        hideErrors(static_cast<int>(numberIn(system::errorsVariable)));
    pthread_atfork(nullptr, nullptr, [] { replicated = false; });
    replicated = isMainThread = true;
}

/// The signal handlers that JCL, MPI or a driver has installed. They may run on any thread, also the program's.
std::array<struct sigaction, NSIG> ownHandlers;

void runOwnHandler(int signal, siginfo_t* origin, void* context) {
    const struct sigaction handler = ownHandlers.at(signal);
    ++unreplicated;
    if ((handler.sa_flags & SA_SIGINFO) != 0)
        handler.sa_sigaction(signal, origin, context);
    else
        handler.sa_handler(signal);
    --unreplicated;
}

[[gnu::destructor]] void end() {
    if (std::exchange(replicated, false))
        RankConsensus::get().finalize(exitStatus);
}

} // namespace

Caller caller() {
    return !replicated || unreplicated > 0 ? Caller::Other : isMainThread ? Caller::MainThread : Caller::OtherThread;
}

bool isUnreplicated() {
    return replicated && unreplicated > 0;
}

bool isFirstRank() {
    return firstRank;
}

} // namespace jcl::ranks

using namespace jcl::ranks; // NOLINT(google-build-using-namespace): the C library's names are global

jcl::transport::Ranks* jclRanks() {
    // Not registered in `begin`, since the handler would then run after `end`.
    [[maybe_unused]] static const int watching = on_exit([](int status, void*) { exitStatus = status; }, nullptr);
    return replicated ? &RankConsensus::get() : nullptr;
}

void jclStepAside(int step) {
    unreplicated += step;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

JCL_INSTEAD int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                               void* argument) {
    if (unreplicated == 0)
        return JCL_REAL(pthread_create)(thread, attributes, body, argument);
    using Start = std::pair<void* (*)(void*), void*>;
    const auto wrapper = [](void* given) {
        const Start start = *std::unique_ptr<Start>(static_cast<Start*>(given));
        unreplicated = 1;
        return start.first(start.second);
    };
    auto start = std::make_unique<Start>(body, argument);
    const int error = JCL_REAL(pthread_create)(thread, attributes, wrapper, start.get());
    if (error == 0)
        std::ignore = start.release();
    return error;
}

/// Runs the handlers of JCL, MPI and drivers unreplicated: LLVM's, for example, removes its files after a crash.
JCL_INSTEAD int sigaction(int signal, const struct sigaction* action, struct sigaction* previous) {
    if (signal <= 0 || signal >= NSIG)
        return JCL_REAL(sigaction)(signal, action, previous);
    const struct sigaction before = ownHandlers.at(signal);
    struct sigaction wrapped{};
    if (unreplicated > 0 && action != nullptr && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN) {
        wrapped = ownHandlers.at(signal) = *action;
        wrapped.sa_sigaction = runOwnHandler;
        wrapped.sa_flags |= SA_SIGINFO;
        action = &wrapped;
    }
    const int result = JCL_REAL(sigaction)(signal, action, previous);
    if (result == 0 && previous != nullptr && previous->sa_sigaction == runOwnHandler)
        *previous = before;
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
