#pragma once

#include <jcl/executor/Driver.h>
#include <jcl/executor/EarlyWaker.h>
#include <jcl/executor/LaunchShape.h>
#include <jcl/protocol/Instruction.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <optional>
#include <thread>

namespace jcl::executor {

/// The device's in-order queue, and a thread that waits on it and reports what has ended, in order. Thread-safe.
///
/// Long steps are held back, so that they can still be abandoned. Independent launches of one kernel take turns on a
/// second queue, so that one fills the cores that the end of the other leaves idle. Short ones are enqueued and
/// reported in runs. An event costs more than a short launch, so in a run only each kernel's last launch is timed, and
/// stands for the rest.
class ComputeQueue {
public:
    struct Step {
        /// Enqueues the commands, if any. Unless `events` is null it adds theirs. If it throws, the step fails in its
        /// turn.
        std::function<void(const cl::CommandQueue&, Events* events)> enqueue;
        protocol::Completion completion = {};
        std::function<void(protocol::Completion&)> finish = {}; ///< Called once the commands have ended.
        const void* kernel = nullptr;                           ///< Tells kernels apart; null unless it is a launch.
        double expectedSeconds = 0;
        std::optional<protocol::NdRange> independent = {}; ///< Of a launch that need not follow any earlier step.
        bool awaited = false; ///< A peer waits for it, so its report waits for no later step.

        bool timed = false; ///< No other launch is timed in its place.
        Events events = {};
        const Step* sample = nullptr; ///< The launch that is timed in its place.
        bool endsRun = false;
    };
    using Report = std::function<void(std::vector<protocol::Completion>)>;

    /// `sending` says whether data that others wait for has yet to leave. `announce` is for a `EarlyWaker`.
    ComputeQueue(const Driver& driver, Report report, std::function<bool()> sending, std::function<void()> announce);
    ComputeQueue(const ComputeQueue&) = delete;
    ComputeQueue& operator=(const ComputeQueue&) = delete;
    /// Runs all the steps first.
    ~ComputeQueue();

    /// Takes a step. It may not start before `kick`.
    void push(Step step);

    /// Enqueues what it can on this thread, which saves waking another. With `mayReport`, it also waits briefly for a
    /// few short steps, and reports them on this thread.
    void kick(bool mayReport);

    /// Whether a report will come within about a millisecond.
    [[nodiscard]] bool reportsSoon();

    /// Whether it has steps that have not ended.
    [[nodiscard]] bool busy() const { return _steps > 0; }

private:
    void run();
    [[nodiscard]] bool yieldsToSends(const Step& step) const;
    void pump(std::unique_lock<std::mutex>& lock);
    void enqueue(std::list<Step>& steps);
    [[nodiscard]] std::optional<LaunchShape> shapeIfFree(const std::list<Step>& steps) const;
    const cl::CommandQueue& queueFor(const std::list<Step>& steps);
    double secondsOf(const cl::Event& event);
    void reportOldest(std::unique_lock<std::mutex>& lock);
    void await(const std::vector<Step*>& steps);

    const Driver& _driver;
    const Report _report;
    const std::function<bool()> _sending;
    std::optional<EarlyWaker> _earlyWaker; // none for a CPU, whose cores are awake and needed
    cl::CommandQueue _queue;
    cl::CommandQueue _sideQueue;
    std::optional<LaunchShape> _pilot; // the first of the launches that may overlap; on PoCL it runs alone
    std::size_t _followers = 0;
    cl::Event _pilotEnd;  // that the side queue does not yet follow
    cl::Event _lastAside; // that the main queue does not yet follow
    cl_ulong _lastEnd = 0;

    std::mutex _mutex;
    std::condition_variable _news;
    std::atomic<bool> _kicked = false;
    std::atomic<std::size_t> _steps = 0;
    std::list<Step> _waiting;
    std::list<Step> _running;
    double _runningSeconds = 0;
    bool _pumping = false;
    bool _reporting = false;
    bool _handingOver = false; // the results of an awaited step
    bool _stopping = false;
    std::jthread _thread;
};

} // namespace jcl::executor
