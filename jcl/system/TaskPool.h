#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace jcl::system {

/// A thread pool that starts tasks in the order of posting. The destructor waits for all posted tasks.
class TaskPool {
public:
    explicit TaskPool(std::size_t threads);
    TaskPool(const TaskPool&) = delete;
    TaskPool& operator=(const TaskPool&) = delete;
    ~TaskPool();

    /// `task` must not throw.
    void post(std::function<void()> task);

private:
    void run();

    std::mutex _mutex;
    std::condition_variable _posted;
    std::deque<std::function<void()>> _tasks;
    bool _stopping = false;
    std::vector<std::jthread> _threads;
};

/// Calls `task` with each index below `count`, on this thread and on the process's threads for copying memory. `task`
/// must not throw.
void inParallel(std::size_t count, const std::function<void(std::size_t)>& task);

} // namespace jcl::system
