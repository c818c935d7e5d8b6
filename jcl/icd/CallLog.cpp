#include <jcl/icd/CallLog.h>

#include <jcl/system/Remark.h>

#include <fmt/format.h>

#include <array>
#include <tuple>

namespace jcl::icd {
namespace {

/// A pointer is shown as its address, except that a `const char*` in OpenCL is always a name or options.
template <class Value> std::string argumentText(Value value) {
    if constexpr (std::is_same_v<Value, const char*>)
        return value == nullptr ? "NULL" : fmt::format("{:?}", value);
    else if constexpr (std::is_pointer_v<Value>)
        return value == nullptr ? "NULL" : fmt::format("{:#x}", reinterpret_cast<std::uintptr_t>(value));
    else
        return fmt::to_string(value);
}

/// `member` only gives each entry static variables of its own.
template <auto member, class Result, class... Parameters>
void logCalls(Result(CL_API_CALL*& entry)(Parameters...), const char* name) {
    static const auto original = entry;
    static const char* const function = name;
    entry = [](Parameters... given) -> Result {
        const std::array<std::string, sizeof...(Parameters)> texts{argumentText(given)...};
        const std::string call = fmt::format("{}({})", function, fmt::join(texts, ", "));
        if constexpr (std::is_void_v<Result>) {
            original(given...);
            system::remark(call);
        } else if constexpr (std::is_same_v<
                                 std::tuple_element_t<sizeof...(Parameters), std::tuple<void*, Parameters...>>,
                                 cl_int*> &&
                             std::is_pointer_v<Result>) {
            std::tuple arguments(given...);
            cl_int own = CL_SUCCESS;
            cl_int*& status = std::get<sizeof...(Parameters) - 1>(arguments);
            status = status != nullptr ? status : &own;
            Result result = std::apply(original, arguments);
            system::remark(fmt::format("{} = {}, status {}", call, argumentText(result), *status));
            return result;
        } else {
            Result result = original(given...);
            system::remark(fmt::format("{} = {}", call, argumentText(result)));
            return result;
        }
    };
}

} // namespace

void logAllCalls(cl_icd_dispatch& table) {
#define LOG(name) logCalls<&cl_icd_dispatch::name>(table.name, #name);
    // clang-format off
    LOG(clBuildProgram) LOG(clCloneKernel) LOG(clCompileProgram) LOG(clCreateBuffer)
    LOG(clCreateBufferWithProperties) LOG(clCreateCommandQueue) LOG(clCreateCommandQueueWithProperties)
    LOG(clCreateContext) LOG(clCreateContextFromType) LOG(clCreateEventFromEGLSyncKHR)
    LOG(clCreateEventFromGLsyncKHR) LOG(clCreateFromEGLImageKHR) LOG(clCreateFromGLBuffer)
    LOG(clCreateFromGLRenderbuffer) LOG(clCreateFromGLTexture) LOG(clCreateFromGLTexture2D)
    LOG(clCreateFromGLTexture3D) LOG(clCreateImage) LOG(clCreateImage2D) LOG(clCreateImage3D)
    LOG(clCreateImageWithProperties) LOG(clCreateKernel) LOG(clCreateKernelsInProgram) LOG(clCreatePipe)
    LOG(clCreateProgramWithBinary) LOG(clCreateProgramWithBuiltInKernels) LOG(clCreateProgramWithIL)
    LOG(clCreateProgramWithSource) LOG(clCreateSampler) LOG(clCreateSamplerWithProperties) LOG(clCreateSubBuffer)
    LOG(clCreateSubDevices) LOG(clCreateSubDevicesEXT) LOG(clCreateUserEvent) LOG(clEnqueueAcquireEGLObjectsKHR)
    LOG(clEnqueueAcquireGLObjects) LOG(clEnqueueBarrier) LOG(clEnqueueBarrierWithWaitList) LOG(clEnqueueCopyBuffer)
    LOG(clEnqueueCopyBufferRect) LOG(clEnqueueCopyBufferToImage) LOG(clEnqueueCopyImage)
    LOG(clEnqueueCopyImageToBuffer) LOG(clEnqueueFillBuffer) LOG(clEnqueueFillImage) LOG(clEnqueueMapBuffer)
    LOG(clEnqueueMapImage) LOG(clEnqueueMarker) LOG(clEnqueueMarkerWithWaitList) LOG(clEnqueueMigrateMemObjects)
    LOG(clEnqueueNDRangeKernel) LOG(clEnqueueNativeKernel) LOG(clEnqueueReadBuffer) LOG(clEnqueueReadBufferRect)
    LOG(clEnqueueReadImage) LOG(clEnqueueReleaseEGLObjectsKHR) LOG(clEnqueueReleaseGLObjects) LOG(clEnqueueSVMFree)
    LOG(clEnqueueSVMMap) LOG(clEnqueueSVMMemFill) LOG(clEnqueueSVMMemcpy) LOG(clEnqueueSVMMigrateMem)
    LOG(clEnqueueSVMUnmap) LOG(clEnqueueTask) LOG(clEnqueueUnmapMemObject) LOG(clEnqueueWaitForEvents)
    LOG(clEnqueueWriteBuffer) LOG(clEnqueueWriteBufferRect) LOG(clEnqueueWriteImage) LOG(clFinish) LOG(clFlush)
    LOG(clGetCommandQueueInfo) LOG(clGetContextInfo) LOG(clGetDeviceAndHostTimer) LOG(clGetDeviceIDs)
    LOG(clGetDeviceInfo) LOG(clGetEventInfo) LOG(clGetEventProfilingInfo) LOG(clGetExtensionFunctionAddress)
    LOG(clGetExtensionFunctionAddressForPlatform) LOG(clGetGLContextInfoKHR) LOG(clGetGLObjectInfo)
    LOG(clGetGLTextureInfo) LOG(clGetHostTimer) LOG(clGetImageInfo) LOG(clGetKernelArgInfo) LOG(clGetKernelInfo)
    LOG(clGetKernelSubGroupInfo) LOG(clGetKernelSubGroupInfoKHR) LOG(clGetKernelWorkGroupInfo)
    LOG(clGetMemObjectInfo) LOG(clGetPipeInfo) LOG(clGetPlatformIDs) LOG(clGetPlatformInfo)
    LOG(clGetProgramBuildInfo) LOG(clGetProgramInfo) LOG(clGetSamplerInfo) LOG(clGetSupportedImageFormats)
    LOG(clLinkProgram) LOG(clReleaseCommandQueue) LOG(clReleaseContext) LOG(clReleaseDevice) LOG(clReleaseDeviceEXT)
    LOG(clReleaseEvent) LOG(clReleaseKernel) LOG(clReleaseMemObject) LOG(clReleaseProgram) LOG(clReleaseSampler)
    LOG(clRetainCommandQueue) LOG(clRetainContext) LOG(clRetainDevice) LOG(clRetainDeviceEXT) LOG(clRetainEvent)
    LOG(clRetainKernel) LOG(clRetainMemObject) LOG(clRetainProgram) LOG(clRetainSampler) LOG(clSVMAlloc)
    LOG(clSVMFree) LOG(clSetCommandQueueProperty) LOG(clSetContextDestructorCallback)
    LOG(clSetDefaultDeviceCommandQueue) LOG(clSetEventCallback) LOG(clSetKernelArg) LOG(clSetKernelArgSVMPointer)
    LOG(clSetKernelExecInfo) LOG(clSetMemObjectDestructorCallback) LOG(clSetProgramReleaseCallback)
    LOG(clSetProgramSpecializationConstant) LOG(clSetUserEventStatus) LOG(clUnloadCompiler)
    LOG(clUnloadPlatformCompiler) LOG(clWaitForEvents)
    // clang-format on
#undef LOG
}

} // namespace jcl::icd
