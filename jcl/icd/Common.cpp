#include <jcl/icd/Common.h>

#include <jcl/icd/Entry.h>

#include <CL/cl_ext.h>

#include <cstring>
#include <functional>

namespace jcl::icd {
namespace {

using protocol::unpacked;
using protocol::unpackedList;

constexpr const char* virtualName = "JCL virtual device";

/// Those elements of a packed list that are `same` as one in another.
template <class T, class Same> std::string intersection(const std::string& list, const std::string& other, Same same) {
    std::vector<T> kept = unpackedList<T>(list);
    const std::vector<T> others = unpackedList<T>(other);
    std::erase_if(kept, [&](const T& one) {
        return std::ranges::none_of(others, [&](const T& another) { return same(one, another); });
    });
    return packed(kept);
}

template <class Combine> std::string combined(const std::string& one, const std::string& other, Combine combine) {
    return packed<std::uint64_t>(combine(unpacked<std::uint64_t>(one), unpacked<std::uint64_t>(other)))
        .substr(0, one.size());
}

std::string lesser(const std::string& one, const std::string& other) {
    return combined(one, other, std::ranges::min);
}

std::string greater(const std::string& one, const std::string& other) {
    return combined(one, other, std::ranges::max);
}

bool tellsMakeOrPlace(std::uint64_t name) {
    constexpr cl_uint firstOfVendors = 0x2000;
    return name >= firstOfVendors || (name >= CL_DEVICE_UUID_KHR && name <= CL_DEVICE_NODE_MASK_KHR) ||
           name == CL_DEVICE_NAME || name == CL_DEVICE_VENDOR || name == CL_DEVICE_VENDOR_ID ||
           name == CL_DRIVER_VERSION;
}

std::string commonAnswer(std::uint64_t name, const std::string& one, const std::string& other) {
    if (tellsMakeOrPlace(name))
        return one;
    switch (name) {
    case CL_DEVICE_SINGLE_FP_CONFIG:
    case CL_DEVICE_DOUBLE_FP_CONFIG:
    case CL_DEVICE_HALF_FP_CONFIG:
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
        return combined(one, other, std::bit_and());
    case CL_DEVICE_TYPE:
        return unpacked<cl_device_type>(other) == CL_DEVICE_TYPE_GPU ? other : one;
    case CL_DEVICE_MAX_COMPUTE_UNITS: // programs size their work by these two
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
        return greater(one, other);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: {
        std::string sizes;
        for (std::size_t at = 0; at < std::min(one.size(), other.size()); at += sizeof(std::size_t))
            sizes += lesser(one.substr(at, sizeof(std::size_t)), other.substr(at, sizeof(std::size_t)));
        return sizes;
    }
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
    case CL_DEVICE_OPENCL_C_FEATURES:
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
        return intersection<cl_name_version>(one, other, [&](const auto& first, const auto& second) {
            return nameIn(first) == nameIn(second) &&
                   (name != CL_DEVICE_OPENCL_C_ALL_VERSIONS || first.version == second.version);
        });
    default: // limits and abilities, and texts that begin with a version
        return one.size() == other.size() && one.size() <= sizeof(std::uint64_t) ? lesser(one, other)
                                                                                 : std::min(one, other);
    }
}

void makeNeutral(Answers& answers) {
    std::erase_if(answers, [](const auto& answer) { return tellsMakeOrPlace(answer.first); });
    auto extensions = unpackedList<cl_name_version>(answers[CL_DEVICE_EXTENSIONS_WITH_VERSION]);
    std::erase_if(extensions, [](const cl_name_version& one) {
        const std::string_view name = nameIn(one);
        return name.ends_with("_attribute_query") || name == "cl_khr_device_uuid" || name == "cl_khr_pci_bus_info" ||
               name == "cl_arm_core_id";
    });
    answers[CL_DEVICE_EXTENSIONS_WITH_VERSION] = packed(extensions);
    answers[CL_DEVICE_NAME] = packedText(virtualName);
    answers[CL_DEVICE_VENDOR] = packedText(protocol::platformName);
    answers[CL_DEVICE_VENDOR_ID] = packed<cl_uint>(0);
    answers[CL_DRIVER_VERSION] = packedText(JCL_VERSION);
    for (const auto& [name, length] : {std::pair(CL_DEVICE_VERSION, std::strlen("OpenCL 3.0")),
                                       std::pair(CL_DEVICE_OPENCL_C_VERSION, std::strlen("OpenCL C 1.2"))})
        answers[name] = packedText(answers[name].substr(0, length) + " JCL");
}

} // namespace

Answers commonAnswers(const std::vector<Answers>& members, bool named) {
    Answers common = members.front();
    for (const Answers& member : members) {
        std::erase_if(common, [&](const auto& answer) { return !member.contains(answer.first); });
        for (auto& [name, answer] : common)
            answer = commonAnswer(name, answer, member.at(name));
    }
    if (!named)
        makeNeutral(common);
    std::string extensions;
    for (const cl_name_version& one : unpackedList<cl_name_version>(common[CL_DEVICE_EXTENSIONS_WITH_VERSION]))
        extensions.append(extensions.empty() ? "" : " ").append(nameIn(one));
    common[CL_DEVICE_EXTENSIONS] = packedText(extensions);
    common[CL_DEVICE_PARTITION_PROPERTIES].clear();
    const auto units = unpacked<cl_uint>(common[CL_DEVICE_MAX_COMPUTE_UNITS]);
    return partOf(std::move(common), units);
}

protocol::DeviceInfo commonInfo(const std::vector<protocol::DeviceInfo>& members) {
    using protocol::DeviceInfo;
    DeviceInfo common = members.front();
    common.name = virtualName;
    for (const DeviceInfo& member : members) {
        for (const auto limit :
             {&DeviceInfo::memoryBytes, &DeviceInfo::maxAllocationBytes, &DeviceInfo::localMemoryBytes,
              &DeviceInfo::maxConstantBytes, &DeviceInfo::maxGroupSize})
            common.*limit = std::min(common.*limit, member.*limit);
        std::ranges::transform(common.maxGroupExtent, member.maxGroupExtent, common.maxGroupExtent.begin(),
                               std::ranges::min);
        common.computeUnits = std::max(common.computeUnits, member.computeUnits);
        if (member.driver != common.driver) // no quirk may be relied on
            common.driver.clear();
    }
    return common;
}

protocol::Properties commonImageFormats(const std::vector<protocol::Properties>& members) {
    protocol::Properties common = members.front();
    for (const protocol::Properties& member : members) {
        for (auto& [query, formats] : common.entries) {
            const std::string* others = member.find(query);
            formats = intersection<cl_image_format>(
                formats, others != nullptr ? *others : "",
                [](const auto& one, const auto& other) { return packed(one) == packed(other); });
        }
    }
    return common;
}

Signatures withinLimits(const Signatures& kernels, const protocol::DeviceInfo& common) {
    Signatures limited;
    limited.reserve(kernels.size());
    for (const auto& kernel : kernels) {
        auto signature = std::make_shared<protocol::Signature>(*kernel);
        signature->maxGroupSize = std::min(signature->maxGroupSize, common.maxGroupSize);
        for (auto& [query, answer] : signature->properties.entries) {
            if (query == CL_KERNEL_WORK_GROUP_SIZE)
                answer = lesser(answer, packed<std::size_t>(common.maxGroupSize));
        }
        limited.push_back(std::move(signature));
    }
    return limited;
}

} // namespace jcl::icd
