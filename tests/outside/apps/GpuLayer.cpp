// Does for a native run what `--present-as gpu` does for one through JCL.

#include "Layer.h"

namespace {

cl_int getDeviceIds(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices, cl_uint* count) {
    const cl_device_type wanted = (type & CL_DEVICE_TYPE_GPU) != 0 ? CL_DEVICE_TYPE_ALL : type;
    return below.clGetDeviceIDs(platform, wanted, room, devices, count);
}

cl_int getDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* written) {
    const cl_int status = below.clGetDeviceInfo(device, name, size, value, written);
    if (status == CL_SUCCESS && value != nullptr && name == CL_DEVICE_TYPE)
        *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
    return status;
}

} // namespace

void replaceCalls(cl_icd_dispatch& calls) {
    calls.clGetDeviceIDs = getDeviceIds;
    calls.clGetDeviceInfo = getDeviceInfo;
}
