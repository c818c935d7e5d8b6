#include <jcl/executor/Driver.h>

#include <jcl/executor/Quirks.h>

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace jcl::executor {
namespace {

/// The lowest id that is free in this process. It stays taken as long as the pointer lives.
std::shared_ptr<const int> takeInstanceId() {
    static std::mutex mutex;
    static auto& ids = *new std::vector<std::weak_ptr<const int>>();
    const std::lock_guard lock(mutex);
    const auto vacant = std::ranges::find_if(ids, [](const auto& id) { return id.expired(); });
    auto id = std::make_shared<const int>(static_cast<int>(vacant - ids.begin()));
    (vacant == ids.end() ? ids.emplace_back() : *vacant) = id;
    return id;
}

} // namespace

std::string describe(const std::exception& error) {
    static const auto& causes = *new std::map<cl_int, std::string_view>{
        {CL_DEVICE_NOT_AVAILABLE, "the device is not available"},
        {CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device is out of memory"},
        {CL_OUT_OF_RESOURCES, "the device is out of resources, or a kernel touched memory that is not its own"},
        {CL_OUT_OF_HOST_MEMORY, "the machine is out of memory"},
        {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
         "a kernel failed; it may have touched memory that is not its own"},
        {CL_INVALID_COMMAND_QUEUE, "the driver gave up after a kernel failed"},
        {-9999, "a kernel touched memory that is not its own"}, // NVIDIA's
        {CL_INVALID_BUILD_OPTIONS, "the build options are wrong"},
        {CL_INVALID_ARG_SIZE, "an argument has the wrong size"},
        {CL_INVALID_WORK_GROUP_SIZE, "the device cannot run groups of that size"},
        {CL_INVALID_GLOBAL_OFFSET, "the offset is too large for the device"},
        {CL_INVALID_BUFFER_SIZE, "the buffer is too large for the device"}};
    const auto* failed = dynamic_cast<const cl::Error*>(&error);
    if (failed == nullptr)
        return error.what();
    const auto cause = causes.find(failed->err());
    return fmt::format("{} ({} gave {})", cause != causes.end() ? cause->second : "the driver failed", failed->what(),
                       failed->err());
}

Driver::Driver(std::size_t index, std::uint64_t computeUnits) {
    const SignalStackKeeper keeper;
    std::tie(device, info) = findDevice(index);
    singleThreaded = quirks::isSingleThreaded(info);
    const auto calling = lock();
    const cl::Device whole = device;
    if (computeUnits < info.computeUnits &&
        std::ranges::count(device.getInfo<CL_DEVICE_PARTITION_PROPERTIES>(), CL_DEVICE_PARTITION_BY_COUNTS) != 0) {
        const std::array<cl_device_partition_property, 4> counts{
            CL_DEVICE_PARTITION_BY_COUNTS, static_cast<cl_device_partition_property>(computeUnits),
            CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
        std::vector<cl::Device> parts;
        device.createSubDevices(counts.data(), &parts);
        device = parts.at(0);
    }
    context = cl::Context(device);
    if (device != whole && quirks::partsCannotCopyImages(info))
        imageQueue = cl::CommandQueue(context, whole);
    if (quirks::isPocl(info)) { // two grids in one process must not share a program: see LaunchShape
        _instanceId = takeInstanceId();
        buildOptions = fmt::format(" -DJCL_SEAT={}", *_instanceId);
    }
    if (info.type == DeviceType::Cpu) // generated kernels test this macro
        buildOptions += " -DJCL_CPU";
}

std::unique_lock<std::recursive_mutex> Driver::lock() const {
    static std::recursive_mutex mutex;
    return singleThreaded ? std::unique_lock(mutex) : std::unique_lock<std::recursive_mutex>();
}

} // namespace jcl::executor
