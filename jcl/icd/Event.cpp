#include <jcl/icd/Event.h>

#include <jcl/icd/HostSharing.h>
#include <jcl/icd/Scheduler.h>
#include <jcl/icd/Session.h>

namespace jcl::icd {
namespace {

cl_event createUserEvent(cl_context context) {
    return (new Event(Context::from(context)))->handOut();
}

void setUserEventStatus(cl_event handle, cl_int status) {
    Event& event = Event::from(handle);
    require(event.type == CL_COMMAND_USER, CL_INVALID_EVENT);
    require(status <= CL_COMPLETE, CL_INVALID_VALUE);
    require(Scheduler::get().set(event, status), CL_INVALID_OPERATION);
}

void waitForEvents(cl_uint count, const cl_event* handles) {
    require(count > 0, CL_INVALID_VALUE);
    std::vector<Ref<Event>> events;
    for (cl_event handle : listOf(handles, count, CL_INVALID_VALUE)) {
        events.emplace_back(&Event::from(handle));
        require(events.back()->context == events.front()->context, CL_INVALID_CONTEXT);
    }
    bool failed = false;
    for (const Ref<Event>& event : events)
        failed = Scheduler::get().await(*event) != CL_COMPLETE || failed;
    HostSharing::giveAllChanges();
    require(!failed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

void setEventCallback(cl_event handle, cl_int status, Event::Callback callback, void* userData) {
    Event& event = Event::from(handle);
    require(callback != nullptr && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
    Scheduler::get().listen(event, status, callback, userData);
}

cl_int statusToTell(Event& event) {
    const cl_int status = Scheduler::get().statusOf(event);
    if (status == CL_COMPLETE)
        HostSharing::giveAllChanges();
    return status;
}

std::string eventInfo(cl_event handle, cl_event_info name) {
    Event& event = Event::from(handle);
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return packed<cl_command_queue>(event.queue.get());
    case CL_EVENT_CONTEXT:
        return event.context->packedHandle();
    case CL_EVENT_COMMAND_TYPE:
        return packed(event.type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return packed(statusToTell(event));
    case CL_EVENT_REFERENCE_COUNT:
        return event.packedCount();
    default:
        throw StatusError{CL_INVALID_VALUE};
    }
}

std::string profilingInfo(cl_event handle, cl_profiling_info name) {
    Event& event = Event::from(handle);
    require(event.queue && event.queue->profiles() && Scheduler::get().statusOf(event) == CL_COMPLETE,
            CL_PROFILING_INFO_NOT_AVAILABLE);
    require(name >= CL_PROFILING_COMMAND_QUEUED && name <= CL_PROFILING_COMMAND_COMPLETE, CL_INVALID_VALUE);
    const Event::Times& times = event.times();
    const std::array inOrder{times.queued, times.submitted, times.started, times.ended, times.ended};
    return packed(nanosecondsOf(inOrder.at(name - CL_PROFILING_COMMAND_QUEUED)));
}

} // namespace

void addEventCalls(cl_icd_dispatch& table) {
    table.clCreateUserEvent = entry<createUserEvent>;
    table.clSetUserEventStatus = entry<setUserEventStatus>;
    table.clWaitForEvents = entry<waitForEvents>;
    table.clSetEventCallback = entry<setEventCallback>;
    table.clRetainEvent = entry<Event::retain>;
    table.clReleaseEvent = entry<Event::release>;
    table.clGetEventInfo = query<eventInfo>;
    table.clGetEventProfilingInfo = query<profilingInfo>;
}

} // namespace jcl::icd
