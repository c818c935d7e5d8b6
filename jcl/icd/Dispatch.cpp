// The table through which the ICD loader calls the driver. No entry that a program can reach is null.

#include <jcl/icd/CallLog.h>
#include <jcl/icd/Object.h>
#include <jcl/settings/Settings.h>

#include <tuple>

namespace jcl::icd {
namespace {

/// Makes the entry answer as a platform without its optional feature does.
template <class Result, class... Parameters> void decline(Result(CL_API_CALL*& slot)(Parameters...)) {
    slot = [](Parameters... arguments) -> Result {
        [[maybe_unused]] const auto last = std::get<sizeof...(Parameters) - 1>(std::tuple(arguments...));
        if constexpr (std::is_same_v<Result, cl_int>) {
            return CL_INVALID_OPERATION;
        } else if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
            if (last != nullptr)
                *last = CL_INVALID_OPERATION;
            return nullptr;
        } else {
            return Result();
        }
    };
}

template <class... Slots> void declineAll(Slots&... slots) {
    (decline(slots), ...);
}

bool logsCalls() {
    try {
        return settings::Settings().logs("api");
    } catch (const Error&) { // the search for devices reports it
        return false;
    }
}

cl_icd_dispatch makeTable() {
    cl_icd_dispatch table{};
    for (const auto add : {addPlatformCalls, addDeviceCalls, addContextCalls, addQueueCalls, addEventCalls,
                           addMemoryCalls, addImageCalls, addSamplerCalls, addProgramCalls, addBuildCalls,
                           addKernelCalls, addLaunchCalls, addBufferCommands, addImageCommands, addMapCommands})
        add(table);

    declineAll(table.clSVMAlloc, table.clSVMFree, table.clEnqueueSVMFree, table.clEnqueueSVMMemcpy,
               table.clEnqueueSVMMemFill, table.clEnqueueSVMMap, table.clEnqueueSVMUnmap, table.clEnqueueSVMMigrateMem,
               table.clSetKernelArgSVMPointer, table.clSetKernelExecInfo);
    declineAll(table.clCreatePipe, table.clSetDefaultDeviceCommandQueue, table.clEnqueueNativeKernel,
               table.clGetKernelSubGroupInfo, table.clGetKernelSubGroupInfoKHR, table.clCreateProgramWithIL,
               table.clSetProgramSpecializationConstant, table.clSetProgramReleaseCallback,
               table.clSetCommandQueueProperty, table.clCreateSubDevicesEXT, table.clRetainDeviceEXT,
               table.clReleaseDeviceEXT);
    declineAll(table.clCreateFromGLBuffer, table.clCreateFromGLTexture, table.clCreateFromGLTexture2D,
               table.clCreateFromGLTexture3D, table.clCreateFromGLRenderbuffer, table.clGetGLObjectInfo,
               table.clGetGLTextureInfo, table.clEnqueueAcquireGLObjects, table.clEnqueueReleaseGLObjects,
               table.clGetGLContextInfoKHR, table.clCreateEventFromGLsyncKHR, table.clCreateFromEGLImageKHR,
               table.clEnqueueAcquireEGLObjectsKHR, table.clEnqueueReleaseEGLObjectsKHR,
               table.clCreateEventFromEGLSyncKHR);
    table.clGetPipeInfo = [](cl_mem, cl_pipe_info, size_t, void*, size_t*) -> cl_int { return CL_INVALID_MEM_OBJECT; };
    if (logsCalls())
        logAllCalls(table);
    return table;
}

} // namespace

const cl_icd_dispatch& dispatchTable() {
    static const cl_icd_dispatch table = makeTable();
    return table;
}

} // namespace jcl::icd
