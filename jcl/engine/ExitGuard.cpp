#include <jcl/engine/ExitGuard.h>

#include <jcl/engine/Engine.h>

#include <sys/syscall.h>
#include <unistd.h>

namespace jcl::engine {
namespace {

struct Engines {
    std::mutex mutex;
    std::vector<std::weak_ptr<Engine>> all;
    const pid_t process = static_cast<pid_t>(syscall(SYS_getpid)); // `getpid` may be the first rank's
};

Engines& engines() {
    static auto* const registry = new Engines(); // other threads may use it during the exit
    return *registry;
}

/// A thread's own objects are destroyed before the static ones.
struct Guard {
    ~Guard() {
        if (gettid() != engines().process) // another thread, or a forked child, which has no engine's threads
            return;
        std::unique_lock lock(engines().mutex);
        const std::vector<std::weak_ptr<Engine>> all = engines().all;
        lock.unlock();
        for (const std::weak_ptr<Engine>& weak : all) {
            if (const auto engine = weak.lock())
                engine->drain();
        }
    }
};

bool guardThisThread() {
    static thread_local const Guard guard; // NOLINT(clang-diagnostic-exit-time-destructors): that is its purpose
    return true;
}

[[maybe_unused]] const bool guarded = guardThisThread(); // the main thread loads the library

} // namespace

void forgetAtExit() {
    const std::lock_guard lock(engines().mutex);
    engines().all.clear();
}

void drainAtExit(std::weak_ptr<Engine> engine) {
    const std::lock_guard lock(engines().mutex);
    std::erase_if(engines().all, [](const std::weak_ptr<Engine>& weak) { return weak.expired(); });
    engines().all.push_back(std::move(engine));
}

} // namespace jcl::engine
