#pragma once

#include <jcl/icd/Context.h>
#include <jcl/protocol/Pooled.h>

namespace jcl::icd {

class Event;

/// An OpenCL command queue. It orders only events; the engine orders the work by the data that commands share.
class Queue : public Object<Queue, _cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
public:
    /// `given` is the list of properties, if there was one.
    Queue(Context& owner, Device& target, cl_command_queue_properties bits, std::string given);
    ~Queue();

    [[nodiscard]] bool isInOrder() const { return (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
    [[nodiscard]] bool profiles() const { return (flags & CL_QUEUE_PROFILING_ENABLE) != 0; }

    /// Fails if the queue's device is lost, and reports the cause through the context.
    void requireDevice() const;

    const Ref<Context> context;
    const Ref<Device> device;
    const cl_command_queue_properties flags;
    const std::string properties;

private:
    friend class Scheduler; // whose lock guards these

    protocol::PooledList<Ref<Event>> _pending;
    Event* _fence = nullptr; // the pending event that all later events follow
    double _fenceEnd = 0;    // when the last fence that has ended did so
    std::uint64_t _callbacksPosted = 0;
    std::uint64_t _callbacksMade = 0;
    bool _faulted = false; // a command has failed in the grid since the last clFinish
};

} // namespace jcl::icd
