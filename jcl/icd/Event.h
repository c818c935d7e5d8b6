#pragma once

#include <jcl/icd/Command.h>
#include <jcl/icd/Queue.h>

namespace jcl::icd {

/// An OpenCL event: a command from its enqueuing to its end, or a user event. The `Scheduler` changes its status.
class Event : public Object<Event, _cl_event, CL_INVALID_EVENT> {
public:
    using Callback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

    /// Profiling times, in seconds of the engine's clock.
    struct Times {
        double queued = 0;
        double submitted = 0;
        double started = 0;
        double ended = 0;
    };

    Event(Queue& owner, Command command)
        : context(owner.context), queue(&owner), type(command.type), _command(std::move(command)) {}
    /// A user event.
    explicit Event(Context& owner) : context(&owner), type(CL_COMMAND_USER), _status(CL_SUBMITTED), _command{type} {}

    static void* operator new(std::size_t bytes) { return protocol::takePooled(bytes); }
    static void operator delete(void* block) { protocol::givePooled(block, sizeof(Event)); }

    [[nodiscard]] cl_int status() const { return _status; }
    [[nodiscard]] bool hasEnded() const { return _status <= CL_COMPLETE; }
    /// Valid once the event has ended.
    [[nodiscard]] const Times& times() const { return _times; }

    const Ref<Context> context;
    const Ref<Queue> queue; ///< Null for a user event.
    const cl_command_type type;

private:
    friend class Scheduler; // whose lock guards these

    struct Dependant {
        Ref<Event> event;
        bool awaitsEnd;       // it starts only after this event ends; otherwise once this event is in the log
        bool inherits = true; // it fails if this event fails
    };
    struct Listener {
        cl_int status;
        Callback callback;
        void* userData;
    };

    std::atomic<cl_int> _status = CL_QUEUED;
    Command _command;
    std::size_t _startWaits = 0; // how many things must happen before it starts
    std::size_t _endWaits = 1;   // and before it ends: its start, its tasks, and the ends of the events it follows
    std::size_t _tasks = 0;      // its tasks that have not ended
    bool _logged = false;
    bool _awaited = false; // a thread may be asleep until it ends
    cl_int _failure = CL_SUCCESS;
    Times _times;
    double _earliest = 0; // the latest end among the events that it follows
    protocol::PooledVector<Dependant> _dependants;
    std::vector<Listener> _listeners;
    protocol::PooledList<Ref<Event>>::iterator _place; // in its queue
};

} // namespace jcl::icd
