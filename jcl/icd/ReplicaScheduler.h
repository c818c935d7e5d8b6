#pragma once

#include <jcl/icd/Scheduler.h>

namespace jcl::icd {

/// The scheduler of a replicated program, where all ranks must do everything in one order. So deferred work runs before
/// the application's call returns, not on other threads, and every wait is a round of the ranks.
class ReplicaScheduler final : public Scheduler {
public:
    void submit(const Ref<Event>& event, std::span<Event* const> waitList) override;
    bool set(Event& event, cl_int status) override;
    cl_int statusOf(Event& event) override;
    cl_int await(Event& event) override;
    void settle() override;
    void listen(Event& event, cl_int status, Event::Callback callback, void* userData) override;

private:
    void defer(DeferredWork kind, std::function<void()> deferred) override;
    void correct(Event::Times& times, const engine::TaskHandle& ended) override;
    void awaitRepeats() override;
    bool runDeferred();
    void catchUp();

    std::recursive_mutex _waitMutex; // held by a thread that waits, or sets a user event; taken first
    std::condition_variable_any _userSet;
    std::mutex _listing; // taken last
    std::deque<std::function<void()>> _deferred;
    std::vector<Ref<Event>> _listenedTo;
};

} // namespace jcl::icd
