#include <jcl/executor/ComputeQueue.h>

#include <jcl/executor/Quirks.h>
#include <jcl/system/Clock.h>
#include <jcl/system/Cores.h>

#include <algorithm>
#include <ranges>

namespace jcl::executor {
namespace {

constexpr double shortSeconds = 50e-6;
constexpr double reportSeconds = 0.001;
constexpr double queuedSeconds = 0.02;
constexpr double runSeconds = 0.004;
constexpr std::size_t runSteps = 128;

/// Whether the step is too short to be worth an event. The limit is lower for a step that could gain from overlapping.
bool suitsRun(const ComputeQueue::Step& step) {
    return step.expectedSeconds < (step.independent ? shortSeconds : 10 * shortSeconds);
}

bool hasEnded(const ComputeQueue::Step& step) {
    cl_int status = CL_COMPLETE;
    if (!step.events.empty())
        clGetEventInfo(step.events.back()(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status <= CL_COMPLETE;
}

/// Makes `queue` wait for `event`, unless that is null, and clears `event`. A failure shows in later events.
void follow(const cl::CommandQueue& queue, cl::Event& event) {
    if (const cl::Event awaited = std::move(event); awaited() != nullptr)
        clEnqueueBarrierWithWaitList(queue(), 1, &awaited(), nullptr);
}

} // namespace

ComputeQueue::ComputeQueue(const Driver& driver, Report report, std::function<bool()> sending)
    : _driver(driver), _report(std::move(report)), _sending(std::move(sending)) {
    const auto calling = driver.lock();
    _queue = cl::CommandQueue(driver.context, driver.device, CL_QUEUE_PROFILING_ENABLE);
    _sideQueue = cl::CommandQueue(driver.context, driver.device, CL_QUEUE_PROFILING_ENABLE);
    _untimedQueue = cl::CommandQueue(driver.context, driver.device);
    _thread = std::jthread([this] { run(); });
}

ComputeQueue::~ComputeQueue() {
    const std::lock_guard lock(_mutex);
    _stopping = true;
    _polled = false;
    _changed.notify_one();
}

void ComputeQueue::push(Step step) {
    const std::lock_guard lock(_mutex);
    _waiting.push_back(std::move(step));
    ++_steps;
}

void ComputeQueue::kick() {
    std::unique_lock lock(_mutex);
    if (_waiting.empty())
        return;
    if (!_driver.singleThreaded)
        pump(lock);
    wakeIfNeeded(lock);
}

void ComputeQueue::wakeIfNeeded(std::unique_lock<std::mutex>& lock) {
    if (_polled || (_running.empty() && _waiting.empty()))
        return;
    lock.unlock();
    _kicked = true;
    _changed.notify_one();
}

void ComputeQueue::setPolled(bool polled) {
    std::unique_lock lock(_mutex);
    _polled = polled && !_driver.singleThreaded;
    _everPolled = true;
    wakeIfNeeded(lock);
}

bool ComputeQueue::poll() {
    if (!busy())
        return false;
    std::unique_lock lock(_mutex);
    if (!_polled || _reporting)
        return false;
    pump(lock);
    const auto last = std::ranges::find(_running, true, &Step::endsRun);
    if (_reporting || last == _running.end() || !hasEnded(*last))
        return false;
    reportOldest(lock, true);
    return true;
}

bool ComputeQueue::reportsSoon() {
    const std::lock_guard lock(_mutex);
    const Steps& next = _running.empty() && !_pumping ? _waiting : _running;
    return !next.empty() && next.front().expectedSeconds < reportSeconds;
}

/// Whether to hold `step` back until the previous step's results are sent. A long kernel on a CPU can starve the
/// network threads for milliseconds, and if peers wait for both steps, nothing hides that delay.
bool ComputeQueue::yieldsToSends(const Step& step) const {
    return _driver.info.type == DeviceType::Cpu && step.awaited && step.expectedSeconds > reportSeconds &&
           (_handingOver || (!_running.empty() && _running.back().awaited));
}

void ComputeQueue::pump(std::unique_lock<std::mutex>& lock) {
    // A single-threaded driver runs all enqueued kernels inside one wait, so it gets only one long step at a time.
    const std::size_t always = _driver.singleThreaded ? 1 : 2;
    while (!_pumping && !_waiting.empty() && !yieldsToSends(_waiting.front()) &&
           (_running.size() < always || _runningSeconds < queuedSeconds)) {
        Steps steps;
        double seconds = 0;
        do {
            seconds += _waiting.front().expectedSeconds;
            steps.splice(steps.end(), _waiting, _waiting.begin());
        } while (!_waiting.empty() && steps.size() < runSteps && seconds < runSeconds && !steps.back().awaited &&
                 suitsRun(steps.back()) && suitsRun(_waiting.front()));
        _runningSeconds += seconds;
        _pumping = true;
        const bool isIdle = _running.empty();
        lock.unlock();
        enqueue(steps, isIdle);
        lock.lock();
        _pumping = false;
        _running.splice(_running.end(), steps);
    }
}

/// The launch's shape, if `steps` is a single launch that may overlap with earlier launches.
std::optional<LaunchShape> ComputeQueue::shapeIfIndependent(const Steps& steps) const {
    const Step& step = steps.front();
    if (steps.size() > 1 || !step.independent || step.expectedSeconds < shortSeconds || _driver.singleThreaded)
        return std::nullopt;
    return LaunchShape{step.kernel, *step.independent};
}

/// Making one queue wait for another is slow, so the untimed one is entered only while the device is idle. Now and then
/// it is not, so that a kernel which has become faster is noticed.
bool ComputeQueue::goesUntimed(const Steps& steps, bool isIdle) {
    constexpr std::size_t timedEvery = 16;
    if (_driver.singleThreaded ||
        std::ranges::any_of(steps, [](const Step& one) { return one.timed || !suitsRun(one); }))
        return false;
    if (!isIdle)
        return _untimedEnd() != nullptr;
    return steps.back().kernel == nullptr || ++_untimedStarts % timedEvery != 0;
}

const cl::CommandQueue& ComputeQueue::queueFor(const Steps& steps) {
    follow(_queue, _untimedEnd);
    const std::optional<LaunchShape> shape = shapeIfIndependent(steps);
    const bool shapesMatter = quirks::isPocl(_driver.info);
    const bool follows =
        shape && _leader && (shapesMatter ? _leader->covers(*shape) : _leader->kernel == shape->kernel);
    if (!follows) {
        _leader = shape;
        _followers = 0;
        follow(_queue, _sideQueueEnd);
        return _queue;
    }
    if (++_followers % 2 == (shapesMatter ? 1 : 0))
        return _queue;
    if (shapesMatter)
        follow(_sideQueue, _leaderEnd);
    return _sideQueue;
}

void ComputeQueue::enqueue(Steps& steps, bool isIdle) {
    const bool untimed = goesUntimed(steps, isIdle);
    std::vector<const Step*> samples;
    for (Step& step : steps | std::views::reverse) {
        if (untimed) {
            step.completion.seconds = step.expectedSeconds;
            step.kernel = nullptr;
        }
        const auto sample = std::ranges::find(samples, step.kernel, &Step::kernel);
        if (sample != samples.end() && !step.timed)
            step.sample = *sample;
        else if (step.kernel != nullptr)
            samples.push_back(&step);
    }
    Step& last = steps.back();
    last.endsRun = true;
    const auto calling = _driver.lock();
    if (isIdle) // so nothing is left to follow
        _untimedEnd = _sideQueueEnd = cl::Event();
    if (untimed) {
        _leader.reset();
        last.enqueuedAt = system::steadySeconds();
    } else {
        _timedAt = system::steadySeconds();
    }
    const cl::CommandQueue& queue = untimed ? _untimedQueue : queueFor(steps);
    for (Step& step : steps) {
        const bool observed = step.endsRun || (step.kernel != nullptr && step.sample == nullptr);
        try {
            step.enqueue(queue, observed ? &step.events : nullptr);
        } catch (const std::exception& error) {
            step.completion.error = describe(error);
            std::erase(step.events, cl::Event());
        }
    }
    if (cl_event marker = nullptr; last.events.empty() && steps.size() > 1 &&
                                   clEnqueueMarkerWithWaitList(queue(), 0, nullptr, &marker) == CL_SUCCESS) {
        last.events.emplace_back(marker);
        last.kernel = nullptr;
    }
    if (last.events.empty())
        _leader.reset();
    else if (untimed)
        _untimedEnd = last.events.back();
    else if (&queue == &_sideQueue)
        _sideQueueEnd = last.events.back();
    else if (_leader && _followers == 0)
        _leaderEnd = last.events.back();
    clFlush(queue()); // a failure shows in the events
}

double ComputeQueue::secondsOf(const cl::Event& event) {
    // Time in which two launches overlap counts only for the first.
    const cl_ulong start = std::max(event.getProfilingInfo<CL_PROFILING_COMMAND_START>(), _lastEnd);
    _lastEnd = std::max(event.getProfilingInfo<CL_PROFILING_COMMAND_END>(), start + 1);
    return 1e-9 * static_cast<double>(_lastEnd - start);
}

/// If untimed runs took far longer than predicted, their launches are blamed. They are then no longer short, and so are
/// timed again. A series without a pause is never timed, so it must also not report more time than has passed.
void ComputeQueue::estimateUntimed(std::span<Step* const> steps) {
    constexpr double secondsToWake = 500e-6;
    constexpr double secondsPerStep = 50e-6;
    const double now = system::steadySeconds();
    const double began = std::max(std::exchange(_awaitedAt, now), steps.back()->enqueuedAt);
    double expected = 0;
    for (const Step* step : steps)
        expected += step->expectedSeconds;
    // On a CPU, a timed run behind them may have kept this thread from seeing their end.
    if (steps.back()->enqueuedAt <= _timedAt || expected == 0)
        return;
    const double taken = now - began - secondsToWake - (secondsPerStep * static_cast<double>(steps.size()));
    const double from = std::max(_reportedUntil, (*std::ranges::find(steps, true, &Step::endsRun))->enqueuedAt);
    const double seconds = taken > 2 * expected ? taken : std::clamp(now - from, expected / 2, expected);
    _reportedUntil = std::min(from + seconds, now);
    for (Step* step : steps) {
        if (step->kernel == nullptr)
            step->completion.seconds *= seconds / expected;
    }
}

void ComputeQueue::await(const std::vector<Step*>& steps) {
    const auto calling = _driver.lock();
    if (!hasEnded(*steps.back()))
        clWaitForEvents(1, &steps.back()->events.back()()); // sleep once for all the steps
    for (auto step = steps.begin(), unconfirmed = step; step != steps.end(); ++step) {
        try {
            for (const cl::Event& event : (*step)->events) {
                if (event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() != CL_COMPLETE)
                    event.wait();
                if ((*step)->kernel != nullptr &&
                    (!(*step)->timed || &event == (*step)->events.data())) // not an image's copy
                    (*step)->completion.seconds += secondsOf(event);
                (*step)->completion.endedAt = (*step)->timed ? _lastEnd : 0;
                unconfirmed = step + 1;
            }
        } catch (const cl::Error& failure) { // an earlier step with no event may be the cause
            for (unconfirmed = std::min(unconfirmed, step); unconfirmed <= step; ++unconfirmed) {
                (*unconfirmed)->completion.error = describe(failure);
                (*unconfirmed)->completion.fatal = true;
            }
        }
    }
    estimateUntimed(steps);
    for (Step* step : steps) {
        if (const Step* sample = step->sample)
            step->completion.seconds = sample->completion.seconds * step->expectedSeconds / sample->expectedSeconds;
        if (step->finish)
            step->finish(step->completion);
        step->events.clear();
        step->enqueue = nullptr;
        step->finish = nullptr;
    }
}

/// Reports some runs together, or with `onlyOne` just the first, which saves a poller from waiting.
void ComputeQueue::reportOldest(std::unique_lock<std::mutex>& lock, bool onlyOne) {
    std::vector<Step*> batch;
    double seconds = 0;
    for (Step& step : _running) {
        if (!batch.empty() && batch.back()->endsRun &&
            (onlyOne || batch.back()->awaited || seconds + step.expectedSeconds > reportSeconds ||
             batch.size() >= runSteps))
            break;
        seconds += step.expectedSeconds;
        batch.push_back(&step);
    }
    _reporting = true;
    lock.unlock();

    await(batch);
    _steps -= batch.size();
    std::vector<protocol::Completion> completions;
    completions.reserve(batch.size());
    for (Step* step : batch)
        completions.push_back(std::move(step->completion));

    lock.lock();
    _handingOver = batch.back()->awaited;
    _running.erase(_running.begin(), std::next(_running.begin(), std::ssize(batch)));
    _runningSeconds = _running.empty() && !_pumping ? 0 : _runningSeconds - seconds;

    pump(lock);
    lock.unlock();
    _report(std::move(completions));
    lock.lock();
    if (!_waiting.empty() && yieldsToSends(_waiting.front())) {
        lock.unlock();
        system::spinUntil([this] { return !_sending(); }, std::chrono::milliseconds(1));
        lock.lock();
    }
    _handingOver = false;
    _reporting = false;
}

void ComputeQueue::run() {
    std::unique_lock lock(_mutex);
    const auto hasWork = [this] {
        return !_polled && !_reporting && (!_running.empty() || (!_pumping && (_stopping || !_waiting.empty())));
    };
    for (;;) {
        _kicked = false;
        if (!hasWork() && !_everPolled) { // then nobody else polls for the next batch
            lock.unlock();
            system::spinUntil([this] { return _kicked.load(); });
            lock.lock();
        }
        _changed.wait(lock, hasWork);
        pump(lock);
        if (!_running.empty() && !_reporting)
            reportOldest(lock);
        else if (_stopping && !_pumping)
            return;
    }
}

} // namespace jcl::executor
