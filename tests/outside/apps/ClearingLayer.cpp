// Clears local memory before each kernel on a device of one thread, so that a kernel that reads it unwritten does not
// depend on which kernels ran there before.

#include "Layer.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

namespace {

void require(cl_int status) {
    if (status != CL_SUCCESS) {
        std::fprintf(stderr, "local memory could not be cleared: error %d\n", status);
        std::abort();
    }
}

cl_kernel clearingKernel(cl_command_queue queue) {
    static std::mutex mutex;
    static std::map<cl_context, cl_kernel> kernels;
    cl_context context = nullptr;
    require(below.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr));

    const std::lock_guard lock(mutex);
    cl_kernel& kernel = kernels[context];
    if (kernel == nullptr) {
        const char* source = "kernel void clear(volatile local int* x) { for (int i = 0; i < 8192; ++i) x[i] = 0; }";
        cl_program program = below.clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
        require(below.clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
        kernel = below.clCreateKernel(program, "clear", nullptr);
        require(below.clSetKernelArg(kernel, 0, 8192 * sizeof(cl_int), nullptr));
    }
    return kernel;
}

cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* range,
               const size_t* group, cl_uint waitCount, const cl_event* waitList, cl_event* event) {
    const size_t one = 1;
    cl_event cleared = nullptr;
    require(below.clEnqueueNDRangeKernel(queue, clearingKernel(queue), 1, nullptr, &one, &one, waitCount, waitList,
                                         &cleared));
    const cl_int status =
        below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, range, group, 1, &cleared, event);
    below.clReleaseEvent(cleared);
    return status;
}

} // namespace

void replaceCalls(cl_icd_dispatch& calls) {
    calls.clEnqueueNDRangeKernel = enqueue;
}
