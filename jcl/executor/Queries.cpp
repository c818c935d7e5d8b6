#include <jcl/executor/Queries.h>

#include <jcl/protocol/Bytes.h>

namespace jcl::executor {
namespace {

using protocol::Properties;

/// Adds the answer of `get(query, size, value, sizeOut)`, if there is one.
template <class Get> void ask(Properties& properties, cl_uint query, Get get) {
    std::size_t size = 0;
    if (get(query, 0, nullptr, &size) != CL_SUCCESS)
        return;
    std::string answer(size, '\0');
    if (size == 0 || get(query, size, answer.data(), nullptr) == CL_SUCCESS)
        properties.entries.push_back({query, std::move(answer)});
}

/// A range of device queries, and the version or extension that they need. Some drivers print errors for unknown ones.
struct Family {
    cl_uint first;
    cl_uint last;
    std::string_view version;
    std::string_view extension = {};
};

constexpr std::array families{Family{0x1000, 0x1030, "1.0"},
                              Family{0x1032, 0x1041, "1.0"},
                              Family{0x1043, 0x1049, "1.2"},
                              Family{0x104A, 0x105A, "2.0"},
                              Family{0x105B, 0x105D, "2.1"},
                              Family{0x105E, 0x105E, "3.0"},
                              Family{0x1060, 0x1069, "3.0"},
                              Family{0x106F, 0x1072, "3.0"},
                              Family{0x106A, 0x106E, "", "cl_khr_device_uuid"},
                              Family{0x1073, 0x1075, "", "cl_khr_integer_dot_product"},
                              Family{0x410F, 0x410F, "", "cl_khr_pci_bus_info"},
                              Family{0x4000, 0x400A, "", "cl_nv_device_attribute_query"},
                              Family{0x4030, 0x404C, "", "cl_amd_device_attribute_query"},
                              Family{0x40BF, 0x40BF, "", "cl_arm_core_id"},
                              Family{0x4250, 0x4256, "", "cl_intel_device_attribute_query"}};

} // namespace

Properties propertiesOf(const cl::Device& device) {
    const std::string version = device.getInfo<CL_DEVICE_VERSION>().substr(std::size("OpenCL"));
    const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
    Properties properties;
    for (const Family& family : families) {
        if (version < family.version || extensions.find(family.extension) == std::string::npos)
            continue;
        for (cl_uint query = family.first; query <= family.last; ++query)
            ask(properties, query, [&](auto... rest) { return clGetDeviceInfo(device(), rest...); });
    }
    return properties;
}

Properties propertiesOf(const cl::Kernel& kernel, const cl::Device& device) {
    Properties properties;
    ask(properties, CL_KERNEL_ATTRIBUTES, [&](auto... rest) { return clGetKernelInfo(kernel(), rest...); });
    for (cl_uint query = CL_KERNEL_WORK_GROUP_SIZE; query <= CL_KERNEL_PRIVATE_MEM_SIZE; ++query)
        ask(properties, query, [&](auto... rest) { return clGetKernelWorkGroupInfo(kernel(), device(), rest...); });
    return properties;
}

Properties propertiesOf(const cl::Kernel& kernel, cl_uint parameter) {
    Properties properties;
    for (cl_uint query = CL_KERNEL_ARG_ADDRESS_QUALIFIER; query <= CL_KERNEL_ARG_NAME; ++query)
        ask(properties, query, [&](auto... rest) { return clGetKernelArgInfo(kernel(), parameter, rest...); });
    return properties;
}

Properties imageFormatsOf(const Driver& driver) {
    constexpr cl_mem_flags readAndWrite = 1 << 12; // CL_MEM_KERNEL_READ_AND_WRITE, of OpenCL 2
    const auto calling = driver.lock();
    Properties properties;
    if (driver.device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_FALSE)
        return properties;
    for (cl_mem_object_type type = CL_MEM_OBJECT_IMAGE2D; type <= CL_MEM_OBJECT_IMAGE1D_BUFFER; ++type) {
        for (const cl_mem_flags flags : {cl_mem_flags{CL_MEM_READ_WRITE}, cl_mem_flags{CL_MEM_WRITE_ONLY},
                                         cl_mem_flags{CL_MEM_READ_ONLY}, readAndWrite}) {
            std::vector<cl_image_format> formats(1024);
            cl_uint count = 0;
            if (clGetSupportedImageFormats(driver.context(), flags, type, formats.size(), formats.data(), &count) !=
                CL_SUCCESS)
                continue;
            formats.resize(std::min<std::size_t>(count, formats.size()));
            properties.entries.push_back({Properties::formatQuery(flags, type), protocol::packed(formats)});
        }
    }
    return properties;
}

} // namespace jcl::executor
