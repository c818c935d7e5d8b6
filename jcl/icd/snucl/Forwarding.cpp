// libjcl-snucl: the ICD loader does not know these functions, so they ask their device's platform for them.

#pragma GCC visibility push(default)
#include <CL/cl_ext_snucl.h>
#pragma GCC visibility pop

namespace {

template <class... Parameters, class... Arguments>
cl_int callOn(cl_device_id device, cl_int (* /*own*/)(Parameters...), const char* name, Arguments... arguments) {
    cl_platform_id platform = nullptr;
    if (clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr) != CL_SUCCESS)
        return CL_INVALID_DEVICE;
    const auto function =
        reinterpret_cast<cl_int (*)(Parameters...)>(clGetExtensionFunctionAddressForPlatform(platform, name));
    return function != nullptr ? function(arguments...) : CL_INVALID_OPERATION;
}

template <class Function, class... Arguments>
cl_int forward(Function own, const char* name, cl_command_queue* queues, cl_uint count, Arguments... arguments) {
    if (queues == nullptr || count == 0)
        return CL_INVALID_VALUE;
    cl_device_id device = nullptr;
    if (clGetCommandQueueInfo(*queues, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr) != CL_SUCCESS)
        return CL_INVALID_COMMAND_QUEUE;
    return callOn(device, own, name, arguments...);
}

} // namespace

cl_int clEnqueueBroadcastBuffer(cl_command_queue* queues, cl_mem source, cl_uint count, cl_mem* destinations,
                                size_t sourceOffset, size_t* destinationOffsets, size_t cb, cl_uint waitCount,
                                const cl_event* waitList, cl_event* events) {
    return forward(clEnqueueBroadcastBuffer, __func__, queues, count, queues, source, count, destinations, sourceOffset,
                   destinationOffsets, cb, waitCount, waitList, events);
}

cl_int clEnqueueScatterBuffer(cl_command_queue* queues, cl_mem source, cl_uint count, cl_mem* destinations,
                              size_t sourceOffset, size_t* destinationOffsets, size_t cb, cl_uint waitCount,
                              const cl_event* waitList, cl_event* events) {
    return forward(clEnqueueScatterBuffer, __func__, queues, count, queues, source, count, destinations, sourceOffset,
                   destinationOffsets, cb, waitCount, waitList, events);
}

cl_int clEnqueueGatherBuffer(cl_command_queue queue, cl_uint count, cl_mem* sources, cl_mem destination,
                             size_t* sourceOffsets, size_t destinationOffset, size_t cb, cl_uint waitCount,
                             const cl_event* waitList, cl_event* event) {
    return forward(clEnqueueGatherBuffer, __func__, &queue, count, queue, count, sources, destination, sourceOffsets,
                   destinationOffset, cb, waitCount, waitList, event);
}

cl_int clEnqueueAllGatherBuffer(cl_command_queue* queues, cl_uint count, cl_mem* sources, cl_mem* destinations,
                                size_t* sourceOffsets, size_t* destinationOffsets, size_t cb, cl_uint waitCount,
                                const cl_event* waitList, cl_event* events) {
    return forward(clEnqueueAllGatherBuffer, __func__, queues, count, queues, count, sources, destinations,
                   sourceOffsets, destinationOffsets, cb, waitCount, waitList, events);
}

cl_int clEnqueueAlltoAllBuffer(cl_command_queue* queues, cl_uint count, cl_mem* sources, cl_mem* destinations,
                               size_t* sourceOffsets, size_t* destinationOffsets, size_t cb, cl_uint waitCount,
                               const cl_event* waitList, cl_event* events) {
    return forward(clEnqueueAlltoAllBuffer, __func__, queues, count, queues, count, sources, destinations,
                   sourceOffsets, destinationOffsets, cb, waitCount, waitList, events);
}

cl_int clEnqueueReduceBuffer(cl_command_queue queue, cl_uint count, cl_mem* sources, cl_mem destination,
                             size_t* sourceOffsets, size_t destinationOffset, size_t cb, cl_channel_type type,
                             cl_uint waitCount, const cl_event* waitList, cl_event* event) {
    return forward(clEnqueueReduceBuffer, __func__, &queue, count, queue, count, sources, destination, sourceOffsets,
                   destinationOffset, cb, type, waitCount, waitList, event);
}

cl_int clEnqueueAllReduceBuffer(cl_command_queue* queues, cl_uint count, cl_mem* sources, cl_mem* destinations,
                                size_t* sourceOffsets, size_t* destinationOffsets, size_t cb, cl_channel_type type,
                                cl_uint waitCount, const cl_event* waitList, cl_event* events) {
    return forward(clEnqueueAllReduceBuffer, __func__, queues, count, queues, count, sources, destinations,
                   sourceOffsets, destinationOffsets, cb, type, waitCount, waitList, events);
}

cl_int clEnqueueReduceScatterBuffer(cl_command_queue* queues, cl_uint count, cl_mem* sources, cl_mem* destinations,
                                    size_t* sourceOffsets, size_t* destinationOffsets, size_t cb, cl_channel_type type,
                                    cl_uint waitCount, const cl_event* waitList, cl_event* events) {
    return forward(clEnqueueReduceScatterBuffer, __func__, queues, count, queues, count, sources, destinations,
                   sourceOffsets, destinationOffsets, cb, type, waitCount, waitList, events);
}

cl_int clEnqueueScanBuffer(cl_command_queue* queues, cl_uint count, cl_mem* sources, cl_mem* destinations,
                           size_t* sourceOffsets, size_t* destinationOffsets, size_t cb, cl_channel_type type,
                           cl_uint waitCount, const cl_event* waitList, cl_event* events) {
    return forward(clEnqueueScanBuffer, __func__, queues, count, queues, count, sources, destinations, sourceOffsets,
                   destinationOffsets, cb, type, waitCount, waitList, events);
}

cl_int clAttachBufferToDevice(cl_mem buffer, cl_device_id device) {
    return callOn(device, clAttachBufferToDevice, __func__, buffer, device);
}
