#include <jcl/icd/ReplicaScheduler.h>

#include <jcl/icd/Session.h>

namespace jcl::icd {

void ReplicaScheduler::defer(DeferredWork /*kind*/, std::function<void()> deferred) {
    const std::lock_guard lock(_listing);
    _deferred.push_back(std::move(deferred));
}

/// Always returns true.
bool ReplicaScheduler::runDeferred() {
    for (std::unique_lock lock(_listing); !_deferred.empty(); lock.lock()) {
        std::function<void()> deferred = std::move(_deferred.front());
        _deferred.pop_front();
        lock.unlock();
        std::exchange(deferred, nullptr)();
    }
    return true;
}

/// Waits for the events that have callbacks. A program may wait for a callback without calling the driver again.
void ReplicaScheduler::catchUp() {
    const auto heard = [this] {
        runDeferred();
        std::vector<Ref<Event>> done; // released outside the lock
        std::unique_lock lock(_listing);
        const auto rest = std::ranges::stable_partition(_listenedTo, [](const auto& one) { return !one->hasEnded(); });
        std::ranges::move(rest, std::back_inserter(done));
        _listenedTo.erase(rest.begin(), rest.end());
        const bool none = _listenedTo.empty();
        lock.unlock();
        return none || isIdle(); // what is left waits for a user event
    };
    if (!callsBack && !heard()) // the call that made a callback goes on afterwards
        theRounds()->runRoundsUntil(heard);
}

/// A replica's clock stands still between its rounds.
void ReplicaScheduler::correct(Event::Times& times, const engine::TaskHandle& ended) {
    times.queued = times.submitted = std::max(times.submitted, ended.submittedAt);
}

void ReplicaScheduler::submit(const Ref<Event>& event, std::span<Event* const> waitList) {
    Scheduler::submit(event, waitList);
    catchUp();
}

void ReplicaScheduler::listen(Event& event, cl_int status, Event::Callback callback, void* userData) {
    const Ref<Event> held(&event); // the callback may release it on another thread
    Scheduler::listen(event, status, callback, userData);
    std::unique_lock lock(_listing);
    _listenedTo.emplace_back(&event);
    lock.unlock();
    catchUp();
}

bool ReplicaScheduler::set(Event& event, cl_int status) {
    const Ref<Event> held(&event);
    const std::lock_guard waiting(_waitMutex);
    if (!Scheduler::set(event, status))
        return false;
    catchUp();
    _userSet.notify_all();
    return true;
}

void ReplicaScheduler::settle() {
    if (!callsBack)
        theRounds()->runRoundsUntil([this] { return runDeferred() && isIdle(); });
}

cl_int ReplicaScheduler::statusOf(Event& event) {
    theRounds()->runRoundsUntil([&] { return runDeferred() && event.hasEnded(); }, 0);
    return event.status();
}

/// While it waits only for another thread's user event, the ranks must not count rounds.
cl_int ReplicaScheduler::await(Event& event) {
    std::unique_lock waiting(_waitMutex);
    while (theRounds()->runRoundsUntil([&] { return runDeferred() && (event.hasEnded() || isIdle()); }) &&
           !event.hasEnded())
        _userSet.wait(waiting);
    waiting.unlock();
    return Scheduler::await(event);
}

void ReplicaScheduler::awaitRepeats() {
    theRounds()->runRoundsUntil([this] { return runDeferred(); });
}

} // namespace jcl::icd
