#pragma once

#include <jcl/icd/Event.h>
#include <jcl/system/TaskPool.h>

#include <deque>

namespace jcl::icd {

/// Orders commands as their queues and events require. There is one scheduler, which is never destroyed. Thread-safe.
///
/// The engine orders the commands in its log by the buffers that they share. So a command starts, by entering the log,
/// as soon as the commands that it follows are in the log. Only its event waits for their ends.
///
/// The engine calls the scheduler under the engine's lock, so under its own lock the scheduler only reads the clock.
class Scheduler {
public:
    static Scheduler& get();
    virtual ~Scheduler() = default;

    /// Starts the command on this thread, or later on another. It follows `waitList`, and what its queue demands.
    virtual void submit(const Ref<Event>& event, std::span<Event* const> waitList);
    /// Ends a user event. Returns false if it has ended before.
    virtual bool set(Event& event, cl_int status);

    /// Whether a command with no wait list could start at once.
    bool isClear(const Queue& queue);

    /// The event's status, brought up to date.
    virtual cl_int statusOf(Event& event) { return event.status(); }
    /// Waits for the event's end, and returns its status.
    virtual cl_int await(Event& event);
    /// Waits for the queue's commands so far, and their callbacks. Returns false if a command has failed in the grid
    /// since the last call.
    bool finish(Queue& queue);

    /// In a replicated program, waits for all commands that can run. Otherwise it does nothing.
    virtual void settle() {}

    /// The callback comes once the event has that status, or a later one.
    virtual void listen(Event& event, cl_int status, Event::Callback callback, void* userData);

protected:
    enum class DeferredWork : std::uint8_t { Start, Callback };

    /// Runs `deferred` later, outside the lock. This function and `correct` are called under the lock.
    virtual void defer(DeferredWork kind, std::function<void()> deferred);
    virtual void correct(Event::Times& /*times*/, const engine::TaskHandle& /*ended*/) {}
    virtual void awaitRepeats() {}
    /// Whether all the tasks that have started have ended.
    bool isIdle();

    static inline thread_local bool callsBack = false;

private:
    using Lock = std::unique_lock<std::mutex>;

    static void follow(const Ref<Event>& event, Event& earlier);
    bool waitsForHostMemory(const Ref<Event>& event);
    void start(const Ref<Event>& event, Lock& lock);
    void startLater(const Ref<Event>& event);
    void taskEnded(const Ref<Event>& event, const engine::TaskHandle& taskHandle);
    void close(const Ref<Event>& event);
    void end(Event& event);
    void callBack(Event& event, std::function<void()> callback);
    void noteIfRunning(Event& event);
    void announce(Event& event, cl_int status);

    std::mutex _mutex;
    std::condition_variable _ended;
    std::deque<Event*> _inHostMemory; // the running commands that access the application's memory
    std::size_t _unfinished = 0;      // the tasks that have started and not ended
    system::TaskPool _starter{1};
};

} // namespace jcl::icd
