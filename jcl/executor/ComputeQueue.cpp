#include <jcl/executor/ComputeQueue.h>

#include <jcl/system/Cores.h>

namespace jcl::executor {
namespace {

constexpr double batchSeconds = 0.001;
constexpr double queuedSeconds = 0.02;
constexpr std::size_t batchSteps = 128;

} // namespace

ComputeQueue::ComputeQueue(const Driver& driver, std::function<std::string()> takePrinted, Report report)
    : _driver(driver), _takePrinted(std::move(takePrinted)), _report(std::move(report)) {
    const auto calling = driver.lock();
    _queue = cl::CommandQueue(driver.context, driver.device, CL_QUEUE_PROFILING_ENABLE);
    _thread = std::jthread([this] { run(); });
}

ComputeQueue::~ComputeQueue() {
    const std::lock_guard lock(_mutex);
    _stopping = true;
    _news.notify_one();
}

void ComputeQueue::push(Step step) {
    const std::lock_guard lock(_mutex);
    _waiting.push_back(std::move(step));
}

void ComputeQueue::kick() {
    std::unique_lock lock(_mutex);
    if (_waiting.empty())
        return;
    if (!_driver.singleThreaded)
        pump(lock);
    lock.unlock();
    _kicked = true;
    _news.notify_one();
}

bool ComputeQueue::reportsSoon() {
    const std::lock_guard lock(_mutex);
    const std::list<Step>& next = _running.empty() && !_pumping ? _waiting : _running;
    return !next.empty() && next.front().expectedSeconds < batchSeconds;
}

void ComputeQueue::pump(std::unique_lock<std::mutex>& lock) {
    // A driver that runs kernels while it is waited for would run all that are enqueued.
    const std::size_t always = _driver.singleThreaded ? 1 : 2;
    while (!_pumping) {
        std::list<Step> steps;
        while (!_waiting.empty() && steps.size() < batchSteps &&
               (_running.size() + steps.size() < always || _runningSeconds < queuedSeconds)) {
            _runningSeconds += _waiting.front().expectedSeconds;
            steps.splice(steps.end(), _waiting, _waiting.begin());
        }
        if (steps.empty())
            return;
        _pumping = true;
        lock.unlock();
        {
            const auto calling = _driver.lock();
            for (Step& step : steps) {
                try {
                    step.enqueue(_queue, step);
                } catch (const std::exception& error) {
                    step.completion.error = describe(error);
                }
            }
            clFlush(_queue()); // a failure shows in the events
        }
        lock.lock();
        _pumping = false;
        _running.splice(_running.end(), steps);
    }
}

void ComputeQueue::await(const std::vector<Step*>& steps) {
    const auto calling = _driver.lock();
    if (!steps.back()->events.empty())
        clWaitForEvents(1, &steps.back()->events.back()()); // one sleep for all
    for (Step* step : steps) {
        try {
            for (const cl::Event& event : step->events) {
                if (event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() != CL_COMPLETE)
                    event.wait();
                if (step->timed)
                    step->completion.seconds +=
                        1e-9 * static_cast<double>(event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                                   event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
            }
        } catch (const cl::Error& error) {
            step->completion.error = describe(error);
        }
        step->events.clear();
        step->enqueue = nullptr;
        if (step->prints && _takePrinted)
            step->completion.data = _takePrinted();
    }
}

void ComputeQueue::run() {
    std::vector<Step*> batch;
    std::unique_lock lock(_mutex);
    for (;;) {
        _kicked = false;
        pump(lock);
        if (_running.empty()) {
            if (_stopping && !_pumping)
                return;
            lock.unlock();
            system::spinUntil([this] { return _kicked.load(); });
            lock.lock();
            _news.wait(lock, [this] { return !_running.empty() || (!_pumping && (_stopping || !_waiting.empty())); });
            continue;
        }

        batch.clear();
        double seconds = 0;
        for (Step& step : _running) {
            if (!batch.empty() && (seconds + step.expectedSeconds > batchSeconds || batch.size() == batchSteps))
                break;
            seconds += step.expectedSeconds;
            batch.push_back(&step);
        }
        lock.unlock();
        await(batch);
        std::vector<protocol::Completion> completions;
        completions.reserve(batch.size());
        for (Step* step : batch)
            completions.push_back(std::move(step->completion));

        lock.lock();
        _running.erase(_running.begin(), std::next(_running.begin(), std::ssize(batch)));
        _runningSeconds = _running.empty() && !_pumping ? 0 : _runningSeconds - seconds;
        pump(lock);
        lock.unlock();
        _report(std::move(completions));
        lock.lock();
    }
}

} // namespace jcl::executor
