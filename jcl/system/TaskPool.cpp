#include <jcl/system/Cores.h>
#include <jcl/system/Fork.h>
#include <jcl/system/TaskPool.h>

#include <atomic>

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

void inParallel(std::size_t count, const std::function<void(std::size_t)>& task) {
    if (count == 1)
        task(0);
    if (count <= 1)
        return;
    struct Progress {
        std::atomic<std::size_t> started = 0;
        std::atomic<std::size_t> ended = 0;
    };
    // A helper that starts late finds nothing left, and so does not touch `task`.
    const auto progress = std::make_shared<Progress>();
    const auto work = [progress, count, &task] {
        for (std::size_t index = progress->started++; index < count; index = progress->started++) {
            task(index);
            if (++progress->ended == count)
                progress->ended.notify_one();
        }
    };
    static const ForkDetector fork;
    static auto* const helpers = new TaskPool(copyThreads() - 1); // never destroyed: threads may copy during the exit
    for (std::size_t i = 1; i < std::min(count, copyThreads()) && !fork.isInChild(); ++i)
        helpers->post(work);
    work();
    for (std::size_t ended = progress->ended; ended < count; ended = progress->ended)
        progress->ended.wait(ended);
}

} // namespace jcl::system
