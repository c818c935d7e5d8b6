#include <jcl/icd/Scheduler.h>

#include <jcl/icd/HostSharing.h>
#include <jcl/icd/ReplicaScheduler.h>
#include <jcl/icd/Session.h>

namespace jcl::icd {

Scheduler& Scheduler::get() {
    static Scheduler* const scheduler = transport::Ranks::areWanted() ? new ReplicaScheduler() : new Scheduler();
    return *scheduler;
}

void Scheduler::follow(const Ref<Event>& event, Event& earlier) {
    if (earlier._failure != CL_SUCCESS)
        event->_failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (earlier.hasEnded()) {
        event->_earliest = std::max(event->_earliest, earlier._times.ended);
        return;
    }
    // The planner keeps ordered kernels in order, but only within one device.
    const bool keepsOrder = earlier._command.ordered && earlier.queue->device == event->queue->device;
    const bool awaitsEnd = event->_command.ordered && !keepsOrder;
    earlier._dependants.push_back({event, awaitsEnd});
    event->_startWaits += awaitsEnd || !earlier._logged ? 1 : 0;
    ++event->_endWaits;
}

void Scheduler::submit(const Ref<Event>& event, std::span<Event* const> waitList) {
    Queue& queue = *event->queue;
    const bool isMark = event->type == CL_COMMAND_MARKER || event->type == CL_COMMAND_BARRIER;
    event->_times.queued = queue.profiles() ? theEngine().seconds() : 0;

    Lock lock(_mutex);
    event->_earliest = queue._fenceEnd;
    for (Event* earlier : waitList)
        follow(event, *earlier);
    if (isMark && waitList.empty() && !queue.isInOrder()) {
        for (const Ref<Event>& earlier : queue._pending)
            follow(event, *earlier);
    } else if (queue._fence != nullptr) {
        follow(event, *queue._fence);
    }
    if (queue.isInOrder() || event->type == CL_COMMAND_BARRIER)
        queue._fence = event.get();
    event->_place = queue._pending.insert(queue._pending.end(), event);

    if (event->_startWaits == 0 && event->_command.slow)
        startLater(event);
    else if (event->_startWaits == 0)
        start(event, lock);
}

bool Scheduler::isClear(const Queue& queue) {
    const Lock lock(_mutex);
    return queue._fence == nullptr || (queue._fence->_logged && queue._fence->_failure == CL_SUCCESS);
}

/// Makes the command wait for a running command that conflicts with it in the application's memory, if there is one.
bool Scheduler::waitsForHostMemory(const Ref<Event>& event) {
    const HostUse& use = event->_command.host;
    if (use.addresses.empty())
        return false;
    const auto rival = std::find_if(_inHostMemory.rbegin(), _inHostMemory.rend(),
                                    [&](const Event* other) { return other->_command.host.conflicts(use); });
    if (rival == _inHostMemory.rend()) {
        _inHostMemory.push_back(event.get());
        return false;
    }
    (*rival)->_dependants.push_back({event, true, false});
    ++event->_startWaits;
    ++event->_endWaits;
    return true;
}

void Scheduler::startLater(const Ref<Event>& event) {
    defer(DeferredWork::Start, [this, event] {
        Lock lock(_mutex);
        start(event, lock);
    });
}

void Scheduler::defer(DeferredWork kind, std::function<void()> deferred) {
    if (kind == DeferredWork::Start)
        _starter.post(std::move(deferred));
    else
        Session::get().callBack(std::move(deferred));
}

void Scheduler::start(const Ref<Event>& event, Lock& lock) {
    if (waitsForHostMemory(event))
        return;
    event->_times.submitted = event->queue->profiles() ? theEngine().seconds() : 0;
    const bool hasFailed = event->_failure != CL_SUCCESS;
    auto work = std::exchange(event->_command.start, nullptr);
    lock.unlock();

    TaskHandles handles;
    cl_int failure = CL_SUCCESS;
    try {
        if (work && !hasFailed)
            work(handles);
    } catch (...) {
        failure = currentCode();
    }
    work = nullptr; // which may release buffers, and so call the engine

    lock.lock();
    if (failure != CL_SUCCESS) {
        event->_failure = failure;
        event->queue->_faulted = true;
    }
    event->_logged = true;
    announce(*event, CL_SUBMITTED);
    for (const Event::Dependant& next : event->_dependants) {
        if (next.inherits && event->_failure != CL_SUCCESS)
            next.event->_failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        if (!next.awaitsEnd && --next.event->_startWaits == 0)
            startLater(next.event);
    }
    event->_endWaits += handles.size();
    event->_tasks = handles.size();
    _unfinished += handles.size();
    close(event);
    noteIfRunning(*event);
    lock.unlock();
    for (const std::shared_ptr<engine::TaskHandle>& taskHandle : handles) // its queue holds the event until they end
        taskHandle->whenEnded([this, held = event.get()](const engine::TaskHandle& ended) { taskEnded(held, ended); });
}

void Scheduler::taskEnded(const Ref<Event>& event, const engine::TaskHandle& taskHandle) {
    const protocol::Outcome& outcome = taskHandle.outcome;
    if (outcome.failure)
        event->context->report(outcome.failure->message);
    const Lock lock(_mutex);
    if (outcome.failure) {
        event->_failure = CL_OUT_OF_RESOURCES;
        event->queue->_faulted = true;
    }
    correct(event->_times, taskHandle);
    if (event->_command.timed) {
        event->_times.started = outcome.startedAt;
        event->_times.ended = outcome.endedAt;
    } else {
        event->_times.ended = std::max(event->_times.ended, taskHandle.submittedAt + taskHandle.seconds);
    }
    --event->_tasks;
    --_unfinished;
    close(event);
}

/// A command counts as running once it waits for nothing but its own tasks.
void Scheduler::noteIfRunning(Event& event) {
    if (event._tasks > 0 && event._endWaits == event._tasks)
        announce(event, CL_RUNNING);
}

/// Counts off one of the things that the event's end waits for. Ends the event and its dependants where they can.
void Scheduler::close(const Ref<Event>& event) {
    if (--event->_endWaits > 0)
        return;
    protocol::PooledVector<Ref<Event>> more;
    for (Ref<Event> ending = event; ending;) {
        end(*ending);
        for (Event::Dependant& next : std::exchange(ending->_dependants, {})) {
            Event& later = *next.event;
            if (next.inherits && ending->_failure != CL_SUCCESS && later._failure == CL_SUCCESS)
                later._failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
            later._earliest = std::max(later._earliest, ending->_times.ended);
            if ((next.awaitsEnd || !ending->_logged) && --later._startWaits == 0)
                startLater(next.event);
            if (--later._endWaits == 0)
                more.push_back(std::move(next.event));
            else
                noteIfRunning(later);
        }
        ending = more.empty() ? nullptr : std::move(more.back());
        if (ending)
            more.pop_back();
    }
}

void Scheduler::end(Event& event) {
    // A timed kernel keeps its measured duration. Any other command lasts from when it could have started.
    Event::Times& times = event._times;
    const double length = times.ended - times.started;
    double earliest = event._earliest;
    if (event._command.timed && !event._command.ordered) // it may have run beside those before it, and has ended by now
        earliest = std::min(earliest, theEngine().seconds() - length);
    times.started = std::max({times.started, times.submitted, earliest});
    times.ended = event._command.timed ? times.started + length : std::max(times.ended, times.started);

    if (const auto found =
            event._command.host.addresses.empty() ? _inHostMemory.end() : std::ranges::find(_inHostMemory, &event);
        found != _inHostMemory.end())
        _inHostMemory.erase(found);
    event._command.host.owner = nullptr;
    if (Queue* queue = event.queue.get()) {
        if (queue->_fence == &event) {
            queue->_fence = nullptr;
            queue->_fenceEnd = times.ended;
        }
        queue->_pending.erase(event._place);
    }
    announce(event, event._failure);
    if (event._command.watched)
        callBack(event, [watched = std::exchange(event._command.watched, {})]() mutable { watched = nullptr; });
    if (event._awaited)
        _ended.notify_all();
}

/// Posts the callback. Keeps the event alive until the callback has run, and makes `finish` wait for it.
void Scheduler::callBack(Event& event, std::function<void()> callback) {
    if (event.queue)
        ++event.queue->_callbacksPosted;
    defer(DeferredWork::Callback, [this, held = Ref<Event>(&event), callback = std::move(callback)] {
        const bool outer = std::exchange(callsBack, true);
        callback();
        callsBack = outer;
        const Lock lock(_mutex);
        if (held->queue)
            ++held->queue->_callbacksMade;
        _ended.notify_all();
    });
}

void Scheduler::announce(Event& event, cl_int status) {
    event._status = status;
    std::erase_if(event._listeners, [&](const Event::Listener& listener) {
        if (status > listener.status)
            return false;
        callBack(event, [&event, listener, status] {
            if (listener.status == CL_COMPLETE)
                HostSharing::giveAllChanges();
            listener.callback(&event, status < CL_COMPLETE ? status : listener.status, listener.userData);
        });
        return true;
    });
}

void Scheduler::listen(Event& event, cl_int status, Event::Callback callback, void* userData) {
    const Lock lock(_mutex);
    const auto place =
        std::ranges::find_if(event._listeners, [&](const Event::Listener& other) { return other.status < status; });
    event._listeners.insert(place, {status, callback, userData});
    announce(event, event._status);
}

bool Scheduler::set(Event& event, cl_int status) {
    const Ref<Event> held(&event);
    const Lock lock(_mutex);
    if (event.hasEnded())
        return false;
    event._failure = status;
    close(held);
    return true;
}

bool Scheduler::isIdle() {
    const Lock lock(_mutex);
    return _unfinished == 0;
}

cl_int Scheduler::await(Event& event) {
    const auto ended = [&] { return event.hasEnded(); };
    if (!ended()) {
        theEngine().wait(ended, [&](double seconds) {
            Lock lock(_mutex);
            event._awaited = true;
            return _ended.wait_for(lock, std::chrono::duration<double>(seconds), ended);
        });
    }
    return event.status();
}

bool Scheduler::finish(Queue& queue) {
    Lock lock(_mutex);
    const protocol::PooledVector<Ref<Event>> pending(
        queue.isInOrder() && !queue._pending.empty() ? std::prev(queue._pending.end()) : queue._pending.begin(),
        queue._pending.end());
    lock.unlock();
    std::for_each(pending.rbegin(), pending.rend(), [this](const Ref<Event>& event) { await(*event); });
    awaitRepeats();
    lock.lock();
    _ended.wait(lock, [&, due = queue._callbacksPosted] { return callsBack || queue._callbacksMade >= due; });
    return !std::exchange(queue._faulted, false);
}

} // namespace jcl::icd
