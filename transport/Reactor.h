#pragma once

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

    /// Stops calling the handler of a descriptor that is watched, or goes on.
    void mute(int descriptor, bool muted) const;

    /// Runs `task` soon, in the order of posting. Safe from any thread, under any lock.
    void post(Task task);

    /// Runs `task` once `delay` has passed, unless the reactor has stopped by then.
    void postAfter(std::chrono::duration<double> delay, Task task);

private:
    using Clock = std::chrono::steady_clock;

    void run();
    int runDue();
    bool runPosted();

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
