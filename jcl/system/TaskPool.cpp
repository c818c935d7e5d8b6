#include <jcl/system/TaskPool.h>

namespace jcl::system {

TaskPool::TaskPool(std::size_t threads) {
    while (_threads.size() < threads)
        _threads.emplace_back([this] { run(); });
}

TaskPool::~TaskPool() {
    const std::lock_guard lock(_mutex);
    _stopping = true;
    _posted.notify_all();
}

void TaskPool::post(std::function<void()> task) {
    {
        const std::lock_guard lock(_mutex);
        _tasks.push_back(std::move(task));
    }
    _posted.notify_one();
}

void TaskPool::run() {
    for (;;) {
        std::unique_lock lock(_mutex);
        _posted.wait(lock, [this] { return _stopping || !_tasks.empty(); });
        if (_tasks.empty())
            return;
        const std::function<void()> task = std::move(_tasks.front());
        _tasks.pop_front();
        lock.unlock();
        task();
    }
}

} // namespace jcl::system
