// The platform, and the three functions that the driver exports for the ICD loader.

#include <jcl/icd/Platform.h>

#include <jcl/icd/Session.h>

namespace jcl::icd {
namespace {

void getPlatforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    require(platforms != nullptr ? room > 0 : count != nullptr, CL_INVALID_VALUE);
    replyList(std::vector(Session::isWanted() ? 1 : 0, thePlatform()), room, platforms, count);
    require(Session::isWanted(), CL_PLATFORM_NOT_FOUND_KHR);
}

std::string platformInfo(cl_platform_id platform, cl_platform_info name) {
    checkPlatform(platform);
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return packedText("FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return packedText("OpenCL 3.0 JCL " JCL_VERSION);
    case CL_PLATFORM_NUMERIC_VERSION:
        return packed<cl_version>(CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return packedText(protocol::platformName);
    case CL_PLATFORM_EXTENSIONS:
        return packedText("cl_khr_icd");
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return packed(cl_name_version{CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"});
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return packed<cl_ulong>(1);
    default:
        throw StatusError{CL_INVALID_VALUE};
    }
}

void* CL_API_CALL findFunction(const char* name) noexcept {
    const std::string_view sought = name != nullptr ? name : "";
    if (sought == "clAttachBufferToDevice")
        return attachFunction();
    return sought == "clIcdGetPlatformIDsKHR" ? reinterpret_cast<void*>(entry<getPlatforms>) : findCollective(sought);
}

void* CL_API_CALL findPlatformFunction(cl_platform_id platform, const char* name) noexcept {
    return platform == thePlatform() ? findFunction(name) : nullptr;
}

} // namespace

cl_platform_id thePlatform() {
    static _cl_platform_id platform;
    return &platform;
}

void addPlatformCalls(cl_icd_dispatch& table) {
    table.clGetPlatformIDs = entry<getPlatforms>;
    table.clGetPlatformInfo = query<platformInfo>;
    table.clGetExtensionFunctionAddress = findFunction;
    table.clGetExtensionFunctionAddressForPlatform = findPlatformFunction;
    table.clUnloadPlatformCompiler = entry<checkPlatform>;
    table.clUnloadCompiler = []() -> cl_int { return CL_SUCCESS; };
}

} // namespace jcl::icd

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
[[gnu::visibility("default")]] cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    return jcl::icd::dispatchTable().clGetPlatformIDs(room, platforms, count);
}

[[gnu::visibility("default")]] cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room,
                                                        void* value, size_t* size) {
    // A replica's executors ask the vendors' platforms, and may be bound to this function and not the loader's.
    const auto* table =
        platform != nullptr ? *reinterpret_cast<cl_icd_dispatch* const*>(platform) : &jcl::icd::dispatchTable();
    return table->clGetPlatformInfo(platform, name, room, value, size);
}

[[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
    return jcl::icd::dispatchTable().clGetExtensionFunctionAddress(name);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
