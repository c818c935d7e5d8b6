// The OpenCL layer behind readback.py. It notes a hash of what a program gets from each read and each map for reading.
//
//   READBACK_LOG      the file to append to. Without it, and in JCL's workers, the layer does nothing
//   READBACK_KEEP     a folder that gets each readback's bytes, in a file named by their hash
//   READBACK_AS_GPU   every device passes for a GPU
//   READBACK_ZERO     a buffer that is created without data holds zeros
//   READBACK_HOPPING  two devices pass for one, and the commands of an in-order queue alternate between them
//
// A line of the log is "ID CALL BYTES RESULT". The first with an ID is written at the enqueue, and the last one counts.
// RESULT is a hash, "error" with a code, or "-" if the program cannot have seen defined data.

#include <tests/outside/Layer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

namespace jcl::readback {
namespace {

namespace as_gpu {

Table next;

cl_device_type widened(cl_device_type type) {
    return (type & CL_DEVICE_TYPE_GPU) != 0 ? CL_DEVICE_TYPE_ALL : type;
}

struct AnyType {
    template <auto Entry> static auto call(auto first, cl_device_type type, auto... rest) {
        return (next.*Entry)(first, widened(type), rest...);
    }
};

void install(Table& table) {
    next = table;
    wrap<AnyType, &Table::clGetDeviceIDs, &Table::clCreateContextFromType>(table);
    table.clGetDeviceInfo = [](cl_device_id device, cl_device_info name, size_t room, void* value, size_t* written) {
        const cl_int status = next.clGetDeviceInfo(device, name, room, value, written);
        if (status == CL_SUCCESS && name == CL_DEVICE_TYPE && value != nullptr)
            *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
        return status;
    };
}

} // namespace as_gpu

namespace zero {

Table next;

void install(Table& table) {
    next = table;
    table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
        if (host != nullptr || (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0)
            return next.clCreateBuffer(context, flags, size, host, status);
        const std::unique_ptr<void, void (*)(void*)> zeros(std::calloc(size, 1), std::free);
        return next.clCreateBuffer(context, zeros ? flags | CL_MEM_COPY_HOST_PTR : flags, size, zeros.get(), status);
    };
}

} // namespace zero

} // namespace
} // namespace jcl::readback

using namespace jcl::readback; // NOLINT(google-build-using-namespace): the entry points have C names

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value,
                                                                size_t* written) {
    if (name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return answer(std::vector<cl_layer_api_version>{CL_LAYER_API_VERSION_100}, room, value, written);
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint entries, const Table* target, cl_uint* ownEntries,
                                                             const Table** own) {
    constexpr size_t known = sizeof(Table) / sizeof(void*);
    // A process may hold two loaders. Either's table serves both, since each call goes on by its object's own table.
    static const Table table = [&] {
        Table built{};
        std::memcpy(&built, target, std::min<size_t>(entries, known) * sizeof(void*));
        const char* log = std::getenv("READBACK_LOG");
        if (log == nullptr || std::getenv("JCL_IN_WORKER") != nullptr)
            return built;
        if (std::getenv("READBACK_HOPPING") != nullptr)
            hopping::install(built);
        if (std::getenv("READBACK_AS_GPU") != nullptr)
            as_gpu::install(built);
        if (std::getenv("READBACK_ZERO") != nullptr)
            zero::install(built);
        recording::install(built, log);
        return built;
    }();
    *ownEntries = std::min<size_t>(entries, known);
    *own = &table;
    return CL_SUCCESS;
}

// ocl-icd 2.3.5 rejects a layer that has only the older way to start.
extern "C" [[gnu::visibility("default")]] cl_int clInitLayerWithProperties(cl_uint entries, const Table* target,
                                                                           cl_uint* ownEntries, const Table** own,
                                                                           const cl_properties* /*properties*/) {
    return clInitLayer(entries, target, ownEntries, own);
}

extern "C" [[gnu::visibility("default")]] cl_int clDeinitLayer() {
    return CL_SUCCESS;
}
