#include <jcl/executor/Devices.h>

#include <jcl/executor/Driver.h>
#include <jcl/executor/Queries.h>
#include <jcl/executor/Quirks.h>
#include <jcl/system/Cores.h>

#include <Poco/Environment.h>
#include <Poco/String.h>

#include <algorithm>
#include <dlfcn.h>
#include <fmt/core.h>
#include <set>
#include <unistd.h>

namespace jcl::executor {
namespace {

DeviceType typeOf(const cl::Device& device) {
    switch (device.getInfo<CL_DEVICE_TYPE>() & ~cl_device_type{CL_DEVICE_TYPE_DEFAULT}) {
    case CL_DEVICE_TYPE_GPU:
        return DeviceType::Gpu;
    case CL_DEVICE_TYPE_ACCELERATOR:
        return DeviceType::Accelerator;
    case CL_DEVICE_TYPE_CPU:
        return DeviceType::Cpu;
    default: // a simulator claims to be of every type
        return DeviceType::Other;
    }
}

protocol::DeviceInfo infoOf(const cl::Platform& platform, const cl::Device& device) {
    protocol::DeviceInfo info;
    info.name = Poco::trim(device.getInfo<CL_DEVICE_NAME>());
    info.vendor = device.getInfo<CL_DEVICE_VENDOR>();
    info.driver = platform.getInfo<CL_PLATFORM_NAME>() + " " + device.getInfo<CL_DRIVER_VERSION>();
    info.host = Poco::Environment::nodeName();
    info.type = typeOf(device);
    info.computeUnits = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
    info.hostCores = Poco::Environment::processorCount();
    info.memoryBytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
    info.maxAllocationBytes = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
    info.localMemoryBytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
    info.maxConstantBytes = device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>();
    info.maxGroupSize = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
    const auto extent = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    std::copy_n(extent.begin(), std::min(extent.size(), info.maxGroupExtent.size()), info.maxGroupExtent.begin());
    const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
    info.doubles = extensions.find("cl_khr_fp64") != std::string::npos;
    info.longAtomics = extensions.find("cl_khr_int64_base_atomics") != std::string::npos;
    info.usesHostMemory = quirks::sharesHostMemory(info);
    info.sparsePage = info.usesHostMemory ? sysconf(_SC_PAGESIZE) : 0;
    info.shortIds = quirks::hasShortIds(info);
    info.kernelsBlockTransfers = quirks::isSingleThreaded(info);
    return info;
}

thread_local bool listing = false;
std::mutex driversMutex;
auto& ownDrivers = *new std::optional<std::vector<std::string>>();

/// The loader dispatches a call by its first argument, so handles from drivers that JCL loads itself work too.
std::vector<cl::Platform> findPlatforms() {
    std::vector<cl::Platform> platforms;
    const std::lock_guard lock(driversMutex);
    if (!ownDrivers) {
        // Some loaders cut this list short in the environment itself, so that an executor would inherit only its first
        // name.
        const std::string variable = "OCL_ICD_FILENAMES";
        const std::string names = Poco::Environment::get(variable, "");
        listing = true;
        const std::shared_ptr<void> done(nullptr, [&](void*) {
            listing = false;
            if (Poco::Environment::get(variable, "") != names)
                Poco::Environment::set(variable, names);
        });
        cl::Platform::get(&platforms);
        return platforms;
    }
    std::set<void*> loaded; // a library may have several names
    for (const std::string& name : *ownDrivers) {
        void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
        const auto find = reinterpret_cast<void* (*)(const char*)>(library != nullptr && loaded.insert(library).second
                                                                       ? dlsym(library, "clGetExtensionFunctionAddress")
                                                                       : nullptr);
        const auto list =
            reinterpret_cast<decltype(&clGetPlatformIDs)>(find != nullptr ? find("clIcdGetPlatformIDsKHR") : nullptr);
        std::array<cl_platform_id, 16> handles{};
        if (cl_uint count = 0; list != nullptr && list(handles.size(), handles.data(), &count) == CL_SUCCESS)
            std::ranges::transform(handles.begin(), std::ranges::find(handles, nullptr), std::back_inserter(platforms),
                                   [](cl_platform_id handle) { return cl::Platform(handle); });
    }
    return platforms;
}

std::vector<std::pair<cl::Device, protocol::DeviceInfo>> findDevices() {
    // Some drivers misbehave if two threads initialize them at once.
    static const auto& found = *new auto([] {
        const SignalStackKeeper keeper;
        std::vector<cl::Platform> platforms;
        std::vector<std::pair<cl::Device, protocol::DeviceInfo>> all;
        try {
            platforms = findPlatforms();
        } catch (const cl::Error&) {
            return all; // the loader reports "no platforms" as an error
        }
        for (const cl::Platform& platform : platforms) {
            try {
                if (platform.getInfo<CL_PLATFORM_NAME>() == protocol::platformName)
                    continue;
                std::vector<cl::Device> devices;
                platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
                for (const cl::Device& device : devices)
                    all.emplace_back(device, infoOf(platform, device));
            } catch (const cl::Error&) {
                continue;
            }
        }
        return all;
    }());
    return found;
}

} // namespace

void useDrivers(std::vector<std::string> libraries) {
    const std::lock_guard lock(driversMutex);
    ownDrivers = std::move(libraries);
}

std::pair<cl::Device, protocol::DeviceInfo> findDevice(std::size_t index) {
    const auto all = findDevices();
    if (index >= all.size())
        throw std::runtime_error(
            fmt::format("OpenCL lists {} devices in this process, so device {} is missing", all.size(), index));
    return all[index];
}

std::vector<protocol::DeviceInfo> listDevices() {
    std::vector<protocol::DeviceInfo> devices;
    for (const auto& [device, info] : findDevices())
        devices.push_back(info);
    return devices;
}

void startDrivers(std::size_t device, std::uint64_t computeUnits) {
    const std::vector<int> before = system::unnamedThreads();
    const protocol::DeviceInfo info = findDevice(device).second;
    std::vector<int> started;
    std::ranges::set_difference(system::unnamedThreads(), before, std::back_inserter(started));
    if (quirks::sharesHostMemory(info) && computeUnits == started.size())
        system::spreadOverCores(started);
}

bool isListing() {
    return listing;
}

protocol::Properties describeDevice(std::size_t index) {
    return propertiesOf(findDevice(index).first);
}

} // namespace jcl::executor
