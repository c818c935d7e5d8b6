// Preloaded into a worker, this makes its CPU pass for a GPU, so that the kernels for GPUs run with real threads. With
// DISGUISE=plain it is one that has neither doubles nor atomics of 64 bits.
//
// With STALL_BUILDS=FILE it stays a CPU instead, and no build ends while that file exists.

#include <CL/cl.h>

#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <string_view>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size,
                                                                 void* value, size_t* written) {
    const auto real = reinterpret_cast<decltype(&clGetDeviceInfo)>(dlsym(RTLD_NEXT, "clGetDeviceInfo"));
    const cl_int status = real(device, name, size, value, written);
    if (status != CL_SUCCESS || value == nullptr || std::getenv("STALL_BUILDS") != nullptr)
        return status;
    const char* disguise = std::getenv("DISGUISE");
    const bool plain = disguise != nullptr && std::string_view(disguise) == "plain";
    if (name == CL_DEVICE_TYPE)
        *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
    else if (name == CL_DEVICE_NAME) // builds are cached by it
        *static_cast<char*>(value) = '#';
    else if (name == CL_DEVICE_LOCAL_MEM_SIZE)
        *static_cast<cl_ulong*>(value) = 32 << 10;
    else if (name == CL_DEVICE_EXTENSIONS && plain)
        std::memset(value, ' ', std::strlen(static_cast<char*>(value)));
    return status;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] cl_int clBuildProgram(cl_program program, cl_uint count,
                                                                const cl_device_id* devices, const char* options,
                                                                void(CL_CALLBACK* listener)(cl_program, void*),
                                                                void* userData) {
    for (const char* file = std::getenv("STALL_BUILDS"); file != nullptr && access(file, F_OK) == 0;)
        usleep(10'000);
    const auto real = reinterpret_cast<decltype(&clBuildProgram)>(dlsym(RTLD_NEXT, "clBuildProgram"));
    return real(program, count, devices, options, listener, userData);
}
