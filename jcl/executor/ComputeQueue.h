#pragma once

#include <jcl/executor/Driver.h>
#include <jcl/protocol/Instruction.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <thread>

namespace jcl::executor {

/// The device's in-order queue, and a thread that waits on it and reports what has ended, in order. Thread-safe.
///
/// Short steps are enqueued and reported in batches. Long ones are held back, so that they can still be abandoned.
class ComputeQueue {
public:
    struct Step {
        /// Enqueues the commands, if any, and adds their events. If it throws, the step fails in its turn.
        std::function<void(const cl::CommandQueue&, Step&)> enqueue;
        protocol::Completion completion;
        double expectedSeconds = 0;
        bool timed = false;
        bool prints = false;
        std::vector<cl::Event> events = {};
    };
    using Report = std::function<void(std::vector<protocol::Completion>)>;

    /// `takePrinted`, if given, returns what kernels have printed since its last call.
    ComputeQueue(const Driver& driver, std::function<std::string()> takePrinted, Report report);
    ComputeQueue(const ComputeQueue&) = delete;
    ComputeQueue& operator=(const ComputeQueue&) = delete;
    /// Runs all the steps first.
    ~ComputeQueue();

    /// Takes a step. It may not start before `kick`.
    void push(Step step);

    /// Enqueues what it can on this thread, which saves waking another.
    void kick();

    /// Whether a report will come within about a millisecond.
    [[nodiscard]] bool reportsSoon();

private:
    void run();
    void pump(std::unique_lock<std::mutex>& lock);
    void await(const std::vector<Step*>& steps);

    const Driver& _driver;
    const std::function<std::string()> _takePrinted;
    const Report _report;
    cl::CommandQueue _queue;

    std::mutex _mutex;
    std::condition_variable _news;
    std::atomic<bool> _kicked = false;
    std::list<Step> _waiting;
    std::list<Step> _running;
    double _runningSeconds = 0;
    bool _pumping = false;
    bool _stopping = false;
    std::jthread _thread;
};

} // namespace jcl::executor
