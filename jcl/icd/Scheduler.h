#pragma once

#include <jcl/icd/Event.h>
#include <jcl/system/TaskPool.h>

#include <deque>

namespace jcl::icd {

/// Gives commands the order of their queues and events. There is one, which is never destroyed. Thread-safe.
///
/// The engine orders the commands in its log by the buffers that they share. So a command starts, and goes into the
/// log, as soon as those that it follows are there; it need not wait for their end. Its event does.
///
/// The engine calls it under its own lock, so it calls the engine only with its lock open.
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

    /// Its status, with the latest news.
    virtual cl_int statusOf(Event& event) { return event.status(); }
    /// Waits for its end, and returns its status.
    virtual cl_int await(Event& event);
    /// Waits for the queue's commands so far, and their callbacks. Returns false if the grid has failed one since the
    /// last call.
    bool finish(Queue& queue);

    /// In a replicated program, waits for all commands that can run. Otherwise it does nothing.
    virtual void settle() {}

    /// The callback comes once the event has that status, or a later one.
    virtual void listen(Event& event, cl_int status, Event::Callback callback, void* userData);

protected:
    enum class DeferredWork : std::uint8_t { Start, Callback };

    /// Has it done later, with the lock open. Called under the lock, as is the next.
    virtual void defer(DeferredWork kind, std::function<void()> deferred);
    virtual void correct(Event::Times& /*times*/, const engine::TaskHandle& /*ended*/) {}
    virtual void awaitShortcuts() {}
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
    std::deque<Event*> _inHostMemory; // those that have started and not ended
    std::size_t _unfinished = 0;      // tasks
    system::TaskPool _starter{1};
};

} // namespace jcl::icd
