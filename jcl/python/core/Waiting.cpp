#include <jcl/python/core/Waiting.h>

#include <jcl/Grid.h>

#include <nanobind/stl/vector.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace jcl::python {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<std::size_t> unfinished = 0;
std::atomic<std::size_t> inBackground = 0;
std::atomic<pid_t> exitingThread = 0;

/// Collects the tokens of futures that have ended, for a thread that waits on `descriptor`.
class EndedQueue {
public:
    EndedQueue() = default;
    EndedQueue(const EndedQueue&) = delete;
    EndedQueue& operator=(const EndedQueue&) = delete;
    ~EndedQueue() { close(descriptor); }

    void add(std::uint64_t token) {
        const std::lock_guard lock(_mutex);
        _tokens.push_back(token);
        eventfd_write(descriptor, 1);
    }
    std::vector<std::uint64_t> take() {
        const std::lock_guard lock(_mutex);
        return std::exchange(_tokens, {});
    }

    const int descriptor = eventfd(0, EFD_CLOEXEC);

private:
    std::mutex _mutex;
    std::vector<std::uint64_t> _tokens;
};

bool awaitZero(const std::atomic<std::size_t>& count, Seconds limit) {
    for (const auto end = Clock::now() + limit; count > 0 && Clock::now() < end;)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return count == 0;
}

/// Jobs get a moment to end. A kernel in this process cannot be stopped, and would crash once its driver is torn down,
/// so if any job is left, the process ends right after the interpreter.
void prepareExit() {
    constexpr Seconds grace(1);
    const Unlocked unlocked;
    exitingThread = gettid();
    std::this_thread::sleep_for(std::chrono::milliseconds(1)); // threads that already wait for the lock get it
    if (!awaitZero(unfinished, grace))
        Grid::abandonAtExit();
    on_exit(
        [](int status, void* /*unused*/) {
            constexpr Seconds longestClosing(10); // a driver may still be building a program
            if (unfinished == 0 && awaitZero(inBackground, longestClosing))
                return;
            std::fflush(nullptr);
            _exit(status);
        },
        nullptr);
}

} // namespace

Unlocked::~Unlocked() {
    while (exitingThread != 0 && exitingThread != gettid())
        pause();
    PyEval_RestoreThread(_state);
}

bool waitInterruptibly(const std::function<bool(Seconds)>& wait, Seconds limit) {
    constexpr Seconds slice(0.05);
    for (const auto began = Clock::now();;) {
        const Seconds left = std::max<Seconds>(limit - (Clock::now() - began), Seconds(0));
        if (const Unlocked unlocked; wait(std::min(left, slice)))
            return true;
        if (PyErr_CheckSignals() != 0)
            throw nb::python_error();
        if (left <= slice)
            return false;
    }
}

void runInBackground(std::function<void()> work, bool mayBeEndless) {
    std::atomic<std::size_t>& count = mayBeEndless ? unfinished : inBackground;
    ++count;
    std::thread([work = std::move(work), &count]() mutable {
        std::exchange(work, nullptr)();
        --count;
    }).detach();
}

Pending track(Future future, std::shared_ptr<const void> owner) {
    ++unfinished;
    future.whenEnded([] { --unfinished; });
    return {std::move(future), std::move(owner)};
}

bool anyUnfinished() {
    return unfinished > 0;
}

void bindWaiting(nb::module_& module) {
    pthread_atfork(nullptr, nullptr, [] { unfinished = inBackground = 0; });
    module.def("prepare_exit", [](nb::handle kept) {
        kept.inc_ref();
        prepareExit();
    });

    using Queue = std::shared_ptr<EndedQueue>;
    struct Ended {
        Queue queue = std::make_shared<EndedQueue>();
    };
    nb::class_<Ended>(module, "Ended")
        .def(nb::init<>())
        .def("fileno", [](const Ended& ended) { return ended.queue->descriptor; })
        .def("take", [](const Ended& ended) { return ended.queue->take(); })
        .def("watch", [](const Ended& ended, const Pending& pending, std::uint64_t token) {
            pending.future.whenEnded([queue = ended.queue, token] { queue->add(token); });
        });
}

} // namespace jcl::python
