#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace jcl::transport {

/// An event loop: a thread that runs handlers when their file descriptors are readable, and runs posted tasks.
class Reactor {
public:
    using Task = std::function<void()>;

    Reactor();
    Reactor(const Reactor&) = delete;
    Reactor& operator=(const Reactor&) = delete;

    /// Runs the tasks already posted, then stops.
    ~Reactor();

    /// Calls `handler` whenever `descriptor` is readable. One more call may come after `forget`.
    void watch(int descriptor, Task handler);
    void forget(int descriptor);

    /// Runs `task` soon, in the order of posting. Safe from any thread, under any lock.
    void post(Task task);

    /// Runs `task` once `delay` has passed, unless the reactor has stopped by then.
    void postAfter(std::chrono::duration<double> delay, Task task);

    /// After each event the thread polls for `spin` before it sleeps, since waking takes longer than a short reply.
    void setSpin(std::chrono::microseconds spin) { _spin = spin; }

private:
    using Clock = std::chrono::steady_clock;

    void run();
    int runDue();
    bool runPosted();

    std::atomic<std::chrono::microseconds> _spin = std::chrono::microseconds();
    const int _poller;
    const int _wakeUp;
    std::mutex _mutex;
    std::map<int, std::shared_ptr<Task>> _handlers;
    std::vector<Task> _posted;
    std::multimap<Clock::time_point, Task> _delayed; // only its own thread touches these
    bool _stopping = false;
    std::thread _thread;
};

} // namespace jcl::transport
