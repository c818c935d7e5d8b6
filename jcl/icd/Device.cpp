#include <jcl/icd/Device.h>

#include <jcl/api/Listing.h>
#include <jcl/icd/Platform.h>
#include <jcl/icd/Session.h>

#include <dlfcn.h>

namespace jcl::icd {
namespace {

void getDevices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices, cl_uint* count) {
    checkPlatform(platform);
    require(devices != nullptr ? room > 0 : count != nullptr, CL_INVALID_VALUE);
    replyList<cl_device_id>({}, room, devices, count);
    const auto listsVendors = reinterpret_cast<decltype(&jclListsVendors)>(dlsym(RTLD_DEFAULT, "jclListsVendors"));
    require(listsVendors == nullptr || !listsVendors(), CL_DEVICE_NOT_FOUND);
    const Devices found = devicesOfType(type);
    replyList(handlesOf(found), room, devices, count);
    if (devices != nullptr) // a loader counts devices to sort its platforms
        found.front()->foundAs(type);
}

std::string deviceInfo(cl_device_id handle, cl_device_info name) {
    const Device& device = Device::from(handle);
    switch (name) {
    case CL_DEVICE_PLATFORM:
        return packed(thePlatform());
    case CL_DEVICE_PARENT_DEVICE:
        return packed<cl_device_id>(device.parent());
    case CL_DEVICE_REFERENCE_COUNT:
        return device.parent() != nullptr ? device.packedCount() : packed<cl_uint>(1);
    case CL_DEVICE_TYPE:
        return packed(device.type());
    case CL_DEVICE_AVAILABLE:
        return packed<cl_bool>(device.isLost() ? CL_FALSE : CL_TRUE);
    default:
        return device.answer(name);
    }
}

/// The compute units of each part. Moves `property` past the last that it reads.
std::vector<std::uint64_t> partsOf(const Device& device, const cl_device_partition_property*& property) {
    const auto units = static_cast<cl_device_partition_property>(device.info().computeUnits);
    require(device.get<cl_uint>(CL_DEVICE_PARTITION_MAX_SUB_DEVICES) > 0, CL_INVALID_VALUE);
    const cl_device_partition_property way = *property++;
    if (way == CL_DEVICE_PARTITION_EQUALLY) {
        const cl_device_partition_property each = *property++;
        require(each > 0, CL_INVALID_VALUE);
        require(each <= units, CL_DEVICE_PARTITION_FAILED);
        return std::vector<std::uint64_t>(units / each, each);
    }
    require(way == CL_DEVICE_PARTITION_BY_COUNTS, CL_INVALID_VALUE);
    std::vector<std::uint64_t> parts;
    for (cl_device_partition_property left = units; *property != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END;
         left -= *property++) {
        require(*property > 0 && *property <= left, CL_INVALID_DEVICE_PARTITION_COUNT);
        parts.push_back(*property);
    }
    ++property;
    require(!parts.empty(), CL_INVALID_DEVICE_PARTITION_COUNT);
    return parts;
}

void createSubDevices(cl_device_id handle, const cl_device_partition_property* properties, cl_uint room,
                      cl_device_id* devices, cl_uint* count) {
    Device& device = Device::from(handle);
    require(properties != nullptr, CL_INVALID_VALUE);
    const cl_device_partition_property* end = properties;
    const std::vector<std::uint64_t> parts = partsOf(device, end);
    require(devices == nullptr || room >= parts.size(), CL_INVALID_VALUE);
    const std::string partition = packed(std::vector(properties, end)) + packed<cl_device_partition_property>(0);
    for (std::size_t i = 0; devices != nullptr && i < parts.size(); ++i)
        devices[i] = (new Device(device, parts[i], partition))->handOut();
    if (count != nullptr)
        *count = parts.size();
}

/// Retains or releases a sub-device. Root devices have no reference count.
template <void (*change)(cl_device_id)> void countSubDevice(cl_device_id handle) {
    if (Device::from(handle).parent() != nullptr)
        change(handle);
}

void getHostTimer(cl_device_id device, cl_ulong* host) {
    Device::from(device);
    require(host != nullptr, CL_INVALID_VALUE);
    if (theRounds() != nullptr)
        theRounds()->runRoundsUntil([] { return false; }, 0);
    *host = nanosecondsOf(theEngine().seconds());
}

void getTimers(cl_device_id handle, cl_ulong* device, cl_ulong* host) {
    getHostTimer(handle, host);
    require(device != nullptr, CL_INVALID_VALUE);
    *device = *host; // all profiling is on the client's clock
}

} // namespace

Device::Device(std::size_t index, protocol::DeviceInfo info, Answers answers)
    : _index(index), _info(std::move(info)), _answers(std::move(answers)) {}

Device::Device(Device& parent, std::uint64_t computeUnits, const std::string& partition)
    : _index(parent._index), _info(parent._info), _answers(partOf(parent._answers, computeUnits)), _parent(&parent) {
    _info.computeUnits = computeUnits;
    _answers[CL_DEVICE_PARTITION_TYPE] = partition;
}

Device::~Device() {
    if (_open)
        Session::get().keepSpare(request(), _binding);
}

const std::string& Device::answer(cl_device_info name) const {
    const auto found = _answers.find(name);
    require(found != _answers.end(), CL_INVALID_VALUE);
    return found->second;
}

cl_device_type Device::type() const {
    cl_device_type none = 0;
    _types.compare_exchange_strong(none, get<cl_device_type>(CL_DEVICE_TYPE));
    return _types;
}

void Device::foundAs(cl_device_type types) const {
    const auto own = get<cl_device_type>(CL_DEVICE_TYPE);
    if (!isVirtual() || (types & (_types | CL_DEVICE_TYPE_DEFAULT)) != 0)
        return;
    _types |= (types & own) != 0
                  ? own
                  : types & ((types & CL_DEVICE_TYPE_GPU) != 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
}

void Device::bind(std::shared_ptr<const Binding> binding) {
    _binding = std::move(binding);
    _open = _binding != nullptr;
}

const protocol::Properties& Device::imageFormats() const {
    return isVirtual() ? Session::get().commonFormats() : _binding->imageFormats;
}

std::optional<protocol::DeviceId> Device::place() const {
    if (!isVirtual())
        return id();
    const std::vector<protocol::DeviceId> members = theEngine().present();
    return members.size() == 1 ? std::optional(members.front()) : std::nullopt;
}

std::string Device::loss() const {
    const std::string reason = _open && !isVirtual() ? theEngine().lossOf(id().value()) : "";
    return reason.empty() ? "" : _info.label() + ": " + reason;
}

Devices devicesOfType(cl_device_type type) {
    constexpr cl_device_type known = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
    require(type != 0 && ((type & ~known) == 0 || (type & CL_DEVICE_TYPE_ALL) == CL_DEVICE_TYPE_ALL),
            CL_INVALID_DEVICE_TYPE);
    Devices found;
    for (const Ref<Device>& device : Session::get().devices()) {
        const cl_device_type standing = device == Session::get().devices().front() ? CL_DEVICE_TYPE_DEFAULT : 0;
        const cl_device_type extraTypes = device->isVirtual() ? CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU : 0;
        if (((device->get<cl_device_type>(CL_DEVICE_TYPE) | standing | extraTypes) & type) != 0)
            found.push_back(device);
    }
    require(!found.empty(), CL_DEVICE_NOT_FOUND);
    return found;
}

std::vector<cl_device_id> handlesOf(const Devices& devices) {
    std::vector<cl_device_id> handles;
    std::ranges::transform(devices, std::back_inserter(handles), &Ref<Device>::get);
    return handles;
}

void addDeviceCalls(cl_icd_dispatch& table) {
    table.clGetDeviceIDs = entry<getDevices>;
    table.clGetDeviceInfo = query<deviceInfo>;
    table.clCreateSubDevices = entry<createSubDevices>;
    table.clRetainDevice = entry<countSubDevice<Device::retain>>;
    table.clReleaseDevice = entry<countSubDevice<Device::release>>;
    table.clGetHostTimer = entry<getHostTimer>;
    table.clGetDeviceAndHostTimer = entry<getTimers>;
}

} // namespace jcl::icd
