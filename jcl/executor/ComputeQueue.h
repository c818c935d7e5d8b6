#pragma once

#include <jcl/executor/Driver.h>
#include <jcl/executor/LaunchShape.h>
#include <jcl/protocol/Instruction.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <optional>
#include <span>
#include <thread>

namespace jcl::executor {

/// The device's in-order command queue, with a thread that reports the steps that end, in order. Thread-safe.
///
/// Long steps are enqueued late, so that they can still be abandoned. Independent launches of one kernel alternate
/// between two queues, so that each uses the cores that the end of the previous launch leaves idle. Short steps are
/// enqueued and reported in groups, called runs. An event costs more than a short launch, so a run times only the last
/// launch of each kernel, and estimates the others from that time. Timing can double the wait for a short launch, so
/// most runs go to a queue that takes no times, and report the client's own predictions unless they end too early or
/// late.
class ComputeQueue {
public:
    struct Step {
        /// Enqueues the step's OpenCL commands, if any, and appends their events to `events` unless that is null. If it
        /// throws, the step is reported as failed, in its usual place in the order.
        std::function<void(const cl::CommandQueue&, Events* events)> enqueue;
        protocol::Completion completion = {};
        std::function<void(protocol::Completion&)> finish = {}; ///< Called once the commands have ended.
        const void* kernel = nullptr;                           ///< Identifies the kernel; null if no launch.
        double expectedSeconds = 0;
        std::optional<protocol::NdRange> independent = {}; ///< The range of a launch that depends on no earlier step.
        bool awaited = false; ///< A peer needs the result, so the report is not grouped with later steps.

        bool timed = false; ///< The launch must be timed itself, and not estimated.
        Events events = {};
        const Step* sample = nullptr; ///< The launch from which this step's time is estimated.
        bool endsRun = false;
        double enqueuedAt = 0; ///< By the host's clock. Set only at the end of a run that is not timed.
    };
    using Report = std::function<void(std::vector<protocol::Completion>)>;

    /// `sending` says whether eager messages to peers are still unsent.
    ComputeQueue(const Driver& driver, Report report, std::function<bool()> sending);
    ComputeQueue(const ComputeQueue&) = delete;
    ComputeQueue& operator=(const ComputeQueue&) = delete;
    /// Waits until all steps have run.
    ~ComputeQueue();

    /// Appends a step, which is not guaranteed to start until `kick` is called.
    void push(Step step);

    /// Enqueues waiting steps on the calling thread, which saves waking the queue's own.
    void kick();

    /// While the queue is polled, its own thread leaves the reports to `poll`.
    void setPolled(bool polled);

    /// Reports the oldest steps on the calling thread, if they have ended. Returns whether it did.
    bool poll();

    /// Whether a report will come within about a millisecond.
    [[nodiscard]] bool reportsSoon();

    /// Whether any step is pending.
    [[nodiscard]] bool busy() const { return _steps > 0; }

private:
    using Steps = protocol::PooledList<Step>;

    void run();
    [[nodiscard]] bool yieldsToSends(const Step& step) const;
    void pump(std::unique_lock<std::mutex>& lock);
    void enqueue(Steps& steps, bool isIdle);
    [[nodiscard]] std::optional<LaunchShape> shapeIfIndependent(const Steps& steps) const;
    [[nodiscard]] bool goesUntimed(const Steps& steps, bool isIdle);
    const cl::CommandQueue& queueFor(const Steps& steps);
    double secondsOf(const cl::Event& event);
    void reportOldest(std::unique_lock<std::mutex>& lock, bool onlyOne = false);
    void await(const std::vector<Step*>& steps);
    void estimateUntimed(std::span<Step* const> steps);
    void wakeIfNeeded(std::unique_lock<std::mutex>& lock);

    const Driver& _driver;
    const Report _report;
    const std::function<bool()> _sending;

    cl::CommandQueue _queue;
    cl::CommandQueue _sideQueue;
    cl::CommandQueue _untimedQueue;
    cl::Event _untimedEnd; // set while the last run is in that queue
    std::size_t _untimedStarts = 0;
    double _awaitedAt = 0;
    double _reportedUntil = 0;          // the time that the reports of untimed runs account for
    std::atomic<double> _timedAt = 0;   // when the last timed run was enqueued
    std::optional<LaunchShape> _leader; // first of a series of launches that may overlap; PoCL runs it alone
    std::size_t _followers = 0;
    cl::Event _leaderEnd;    // set until the side queue has been made to wait for it
    cl::Event _sideQueueEnd; // set until the main queue has been made to wait for it
    cl_ulong _lastEnd = 0;

    std::mutex _mutex;
    std::condition_variable _changed;
    std::atomic<bool> _kicked = false;
    std::atomic<std::size_t> _steps = 0;
    Steps _waiting;
    Steps _running;
    double _runningSeconds = 0;
    bool _polled = false;
    bool _everPolled = false;
    bool _pumping = false;
    bool _reporting = false;
    bool _handingOver = false; // an `awaited` step has ended, and its results are being sent
    bool _stopping = false;
    std::jthread _thread;
};

} // namespace jcl::executor
