#include <jcl/icd/Context.h>

#include <jcl/icd/Platform.h>
#include <jcl/icd/Session.h>
#include <jcl/system/Remark.h>

#include <ranges>

namespace jcl::icd {
namespace {

/// Checks the properties, and returns them as they were given.
std::string contextProperties(const cl_context_properties* properties, Context::Listener listener, void* userData) {
    const PropertyList<cl_context_properties> list(properties, {CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC},
                                                   CL_INVALID_PROPERTY);
    const auto own = reinterpret_cast<cl_context_properties>(thePlatform());
    require(list.get(CL_CONTEXT_PLATFORM, own) == own, CL_INVALID_PLATFORM);
    require(listener != nullptr || userData == nullptr, CL_INVALID_VALUE);
    return list.bytes();
}

cl_context makeContext(Devices devices, std::string properties, Context::Listener listener, void* userData) {
    Session::get().open(devices);
    return (new Context(std::move(devices), std::move(properties), listener, userData))->handOut();
}

cl_context createContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* handles,
                         Context::Listener listener, void* userData) {
    std::string given = contextProperties(properties, listener, userData);
    require(count > 0, CL_INVALID_VALUE);
    Devices devices;
    for (cl_device_id handle : listOf(handles, count, CL_INVALID_VALUE)) {
        if (Device& device = Device::from(handle); std::ranges::count(devices, &device, &Ref<Device>::get) == 0)
            devices.emplace_back(&device);
    }
    return makeContext(std::move(devices), std::move(given), listener, userData);
}

cl_context createContextFromType(const cl_context_properties* properties, cl_device_type type,
                                 Context::Listener listener, void* userData) {
    std::string given = contextProperties(properties, listener, userData);
    Devices devices = devicesOfType(type);
    std::erase_if(devices, [](const Ref<Device>& device) { return device->isLost(); });
    require(!devices.empty(), CL_DEVICE_NOT_AVAILABLE);
    devices.front()->foundAs(type);
    return makeContext(std::move(devices), std::move(given), listener, userData);
}

std::string contextInfo(cl_context handle, cl_context_info name) {
    const Context& context = Context::from(handle);
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return context.packedCount();
    case CL_CONTEXT_NUM_DEVICES:
        return packed<cl_uint>(context.devices.size());
    case CL_CONTEXT_DEVICES:
        return packed(handlesOf(context.devices));
    case CL_CONTEXT_PROPERTIES:
        return context.properties;
    default:
        throw StatusError{CL_INVALID_VALUE};
    }
}

void setContextDestructor(cl_context handle, void(CL_CALLBACK* callback)(cl_context, void*), void* userData) {
    Context& context = Context::from(handle);
    require(callback != nullptr, CL_INVALID_VALUE);
    context.whenDestroyed([=] { callback(handle, userData); });
}

} // namespace

Context::~Context() {
    for (std::function<void()>& callback : _destructorCallbacks | std::views::reverse)
        Session::get().callBack(std::move(callback)); // this may be a thread of the engine's
}

bool Context::covers(const Device& device) const {
    for (const Device* whole = &device; whole != nullptr; whole = whole->parent()) {
        if (any([&](const Device& own) { return &own == whole; }))
            return true;
    }
    return false;
}

bool Context::hasImages() const {
    return any([](const Device& device) { return device.get<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE; });
}

void Context::report(const std::string& cause) {
    const std::lock_guard lock(_mutex);
    if (std::exchange(_lastCause, cause) == cause)
        return;
    if (_listener == nullptr)
        return system::remark(cause);
    Session::get().callBack(
        [listener = _listener, userData = _userData, cause] { listener(cause.c_str(), nullptr, 0, userData); });
}

void Context::whenDestroyed(std::function<void()> callback) {
    const std::lock_guard lock(_mutex);
    _destructorCallbacks.push_back(std::move(callback));
}

void addContextCalls(cl_icd_dispatch& table) {
    table.clCreateContext = entry<createContext>;
    table.clCreateContextFromType = entry<createContextFromType>;
    table.clRetainContext = entry<Context::retain>;
    table.clReleaseContext = entry<Context::release>;
    table.clGetContextInfo = query<contextInfo>;
    table.clSetContextDestructorCallback = entry<setContextDestructor>;
}

} // namespace jcl::icd
