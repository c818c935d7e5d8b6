#include <jcl/icd/Queue.h>

#include <jcl/icd/Enqueuing.h>
#include <jcl/icd/HostSharing.h>
#include <jcl/icd/Scheduler.h>
#include <jcl/icd/Session.h>

namespace jcl::icd {
namespace {

cl_command_queue makeQueue(Context& context, cl_device_id handle, cl_command_queue_properties flags,
                           std::string given) {
    constexpr cl_bitfield onHost = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    Device& device = Device::from(handle);
    require(context.covers(device), CL_INVALID_DEVICE);
    require((flags & ~(onHost | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)) == 0, CL_INVALID_VALUE);
    require((flags & ~onHost) == 0, CL_INVALID_QUEUE_PROPERTIES);
    if (!device.isOpen())
        Session::get().open({&device});
    return (new Queue(context, device, flags, std::move(given)))->handOut();
}

cl_command_queue createQueue(cl_context handle, cl_device_id device, cl_command_queue_properties flags) {
    return makeQueue(Context::from(handle), device, flags, {});
}

cl_command_queue createQueueWithProperties(cl_context handle, cl_device_id device,
                                           const cl_queue_properties* properties) {
    Context& context = Context::from(handle);
    const PropertyList<cl_queue_properties> list(properties, {CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE}, CL_INVALID_VALUE);
    const cl_command_queue_properties flags = list.get(CL_QUEUE_PROPERTIES, 0);
    require(list.get(CL_QUEUE_SIZE, 0) == 0 || (flags & CL_QUEUE_ON_DEVICE) != 0, CL_INVALID_VALUE);
    return makeQueue(context, device, flags, list.bytes());
}

std::string queueInfo(cl_command_queue handle, cl_command_queue_info name) {
    const Queue& queue = Queue::from(handle);
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return queue.context->packedHandle();
    case CL_QUEUE_DEVICE:
        return queue.device->packedHandle();
    case CL_QUEUE_REFERENCE_COUNT:
        return queue.packedCount();
    case CL_QUEUE_PROPERTIES:
        return packed(queue.flags);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return queue.properties;
    case CL_QUEUE_DEVICE_DEFAULT:
        return packed<cl_command_queue>(nullptr);
    default:
        throw StatusError{name == CL_QUEUE_SIZE ? CL_INVALID_COMMAND_QUEUE : CL_INVALID_VALUE};
    }
}

void flushQueue(cl_command_queue queue) {
    Queue::from(queue);
    theEngine().hurry();
}

void finishQueue(cl_command_queue queue) {
    const bool sound = Scheduler::get().finish(Queue::from(queue));
    HostSharing::giveAllChanges();
    require(sound, CL_OUT_OF_RESOURCES);
    Queue::from(queue).requireDevice();
}

template <cl_command_type type>
void enqueueMark(cl_command_queue queue, cl_uint count, const cl_event* events, cl_event* event) {
    Enqueuing(queue, count, events, event).submit({type});
}

void enqueueMarker(cl_command_queue queue, cl_event* event) {
    const Enqueuing call(queue, 0, nullptr, event);
    require(event != nullptr, CL_INVALID_VALUE);
    call.submit({CL_COMMAND_MARKER});
}

void enqueueBarrier(cl_command_queue queue) {
    enqueueMark<CL_COMMAND_BARRIER>(queue, 0, nullptr, nullptr);
}

void enqueueWait(cl_command_queue queue, cl_uint count, const cl_event* events) {
    Queue::from(queue);
    require(count > 0, CL_INVALID_VALUE);
    for (cl_event event : listOf(events, count, CL_INVALID_VALUE))
        Event::from(event);
    enqueueMark<CL_COMMAND_BARRIER>(queue, count, events, nullptr);
}

} // namespace

Queue::Queue(Context& owner, Device& target, cl_command_queue_properties bits, std::string given)
    : context(&owner), device(&target), flags(bits), properties(std::move(given)) {}

Queue::~Queue() = default;

void Queue::requireDevice() const {
    if (const std::string loss = device->loss(); !loss.empty()) {
        context->report(loss);
        throw StatusError{CL_OUT_OF_RESOURCES};
    }
}

void addQueueCalls(cl_icd_dispatch& table) {
    table.clCreateCommandQueue = entry<createQueue>;
    table.clCreateCommandQueueWithProperties = entry<createQueueWithProperties>;
    table.clRetainCommandQueue = entry<Queue::retain>;
    table.clReleaseCommandQueue = entry<Queue::release>;
    table.clGetCommandQueueInfo = query<queueInfo>;
    table.clFlush = entry<flushQueue>;
    table.clFinish = entry<finishQueue>;
    table.clEnqueueMarkerWithWaitList = entry<enqueueMark<CL_COMMAND_MARKER>>;
    table.clEnqueueBarrierWithWaitList = entry<enqueueMark<CL_COMMAND_BARRIER>>;
    table.clEnqueueMarker = entry<enqueueMarker>;
    table.clEnqueueBarrier = entry<enqueueBarrier>;
    table.clEnqueueWaitForEvents = entry<enqueueWait>;
}

} // namespace jcl::icd
