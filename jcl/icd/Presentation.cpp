#include <jcl/icd/Presentation.h>

#include <jcl/icd/Entry.h>

#include <CL/cl_ext.h>
#include <Poco/String.h>
#include <Poco/StringTokenizer.h>

#include <cstring>
#include <set>

namespace jcl::icd {
namespace {

/// Whether an extension or feature works through JCL: those of kernels, image formats and forwarded queries do.
bool works(std::string_view name) {
    static const auto& names = *new std::set<std::string_view>{"cl_khr_3d_image_writes",
                                                               "cl_khr_byte_addressable_store",
                                                               "cl_khr_device_uuid",
                                                               "cl_khr_expect_assume",
                                                               "cl_khr_extended_async_copies",
                                                               "cl_khr_extended_bit_ops",
                                                               "cl_khr_fp16",
                                                               "cl_khr_fp64",
                                                               "cl_khr_global_int32_base_atomics",
                                                               "cl_khr_global_int32_extended_atomics",
                                                               "cl_khr_int64_base_atomics",
                                                               "cl_khr_int64_extended_atomics",
                                                               "cl_khr_integer_dot_product",
                                                               "cl_khr_local_int32_base_atomics",
                                                               "cl_khr_local_int32_extended_atomics",
                                                               "cl_khr_pci_bus_info",
                                                               "cl_amd_device_attribute_query",
                                                               "cl_amd_fp64",
                                                               "cl_amd_media_ops",
                                                               "cl_amd_media_ops2",
                                                               "cl_amd_popcnt",
                                                               "cl_amd_printf",
                                                               "cl_amd_vec3",
                                                               "cl_arm_core_id",
                                                               "cl_intel_device_attribute_query",
                                                               "cl_nv_compiler_options",
                                                               "cl_nv_device_attribute_query",
                                                               "cl_nv_pragma_unroll",
                                                               "cles_khr_int64",
                                                               "__opencl_c_3d_image_writes",
                                                               "__opencl_c_atomic_order_acq_rel",
                                                               "__opencl_c_atomic_order_seq_cst",
                                                               "__opencl_c_atomic_scope_device",
                                                               "__opencl_c_fp16",
                                                               "__opencl_c_fp64",
                                                               "__opencl_c_generic_address_space",
                                                               "__opencl_c_images",
                                                               "__opencl_c_int64",
                                                               "__opencl_c_integer_dot_product_input_4x8bit",
                                                               "__opencl_c_integer_dot_product_input_4x8bit_packed",
                                                               "__opencl_c_read_write_images",
                                                               "__opencl_c_work_group_collective_functions"};
    return names.contains(name);
}

void keepWorking(std::string& list) {
    auto names = protocol::unpackedList<cl_name_version>(list);
    std::erase_if(names, [](const cl_name_version& one) { return !works(nameIn(one)); });
    list = packed(names);
}

void presentExtensions(Answers& answers) {
    std::string text = "cl_khr_icd";
    std::vector<cl_name_version> versioned{{CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"}};
    const auto vendors = protocol::unpackedList<cl_name_version>(answers[CL_DEVICE_EXTENSIONS_WITH_VERSION]);
    const char* listed = answers[CL_DEVICE_EXTENSIONS].c_str(); // up to its terminator
    for (const std::string& name : Poco::StringTokenizer(listed, " ")) {
        if (!works(name))
            continue;
        text += " " + name;
        cl_name_version& listed = versioned.emplace_back(cl_name_version{CL_MAKE_VERSION(1, 0, 0), {}});
        name.copy(listed.name, sizeof listed.name - 1);
        for (const cl_name_version& known : vendors)
            listed.version = nameIn(known) == name ? known.version : listed.version;
    }
    answers[CL_DEVICE_EXTENSIONS] = packedText(text);
    answers[CL_DEVICE_EXTENSIONS_WITH_VERSION] = packed(versioned);
    keepWorking(answers[CL_DEVICE_OPENCL_C_FEATURES]);
}

/// Gives 0 to queries of that type.
template <class T> void zero(Answers& answers, std::initializer_list<cl_uint> queries) {
    for (const cl_uint name : queries)
        answers[name] = packed(T{});
}

void presentAbsences(Answers& answers) {
    zero<cl_uint>(answers,
                  {CL_DEVICE_HOST_UNIFIED_MEMORY, CL_DEVICE_PIPE_SUPPORT, CL_DEVICE_MAX_PIPE_ARGS,
                   CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, CL_DEVICE_PIPE_MAX_PACKET_SIZE,
                   CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
                   CL_DEVICE_MAX_ON_DEVICE_QUEUES, CL_DEVICE_MAX_ON_DEVICE_EVENTS, CL_DEVICE_MAX_NUM_SUB_GROUPS,
                   CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
                   CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT});
    zero<cl_bitfield>(answers, {CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
                                CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, CL_DEVICE_PARTITION_AFFINITY_DOMAIN});
    zero<std::size_t>(answers, {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE});
    zero<char>(answers, {CL_DEVICE_IL_VERSION, CL_DEVICE_BUILT_IN_KERNELS});
    for (const cl_uint name :
         {CL_DEVICE_ILS_WITH_VERSION, CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, CL_DEVICE_PARTITION_TYPE})
        answers[name].clear();
    answers[CL_DEVICE_EXECUTION_CAPABILITIES] = packed<cl_bitfield>(CL_EXEC_KERNEL);
    answers[CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED] = packedText("v0000-01-01-00");
    for (const cl_uint name : {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES}) {
        constexpr cl_bitfield least = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
        const cl_bitfield fences = name == CL_DEVICE_ATOMIC_FENCE_CAPABILITIES ? CL_DEVICE_ATOMIC_ORDER_ACQ_REL : 0;
        answers[name] = packed((protocol::unpacked<cl_bitfield>(answers[name]) | least | fences) &
                               ~cl_bitfield{CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES});
    }
}

/// Reports a device of OpenCL 2.x, or of a version after 3.0, as 3.0, where the features that JCL lacks are optional.
void presentVersion(Answers& answers) {
    constexpr std::size_t digits = std::size("OpenCL"); // where the version's digits begin
    std::string version =
        Poco::trim(std::string(answers[CL_DEVICE_VERSION].c_str())); // NOLINT(readability-redundant-string-cstr)
    version.resize(std::max(version.size(), digits + 3), '0');
    if (version[digits] == '2')
        answers[CL_DEVICE_OPENCL_C_VERSION] = packedText("OpenCL C 1.2 ");
    if (version[digits] >= '2')
        version.replace(digits, 3, "3.0");
    auto languages = protocol::unpackedList<cl_name_version>(answers[CL_DEVICE_OPENCL_C_ALL_VERSIONS]);
    std::erase_if(languages, [](const cl_name_version& one) { return one.version >= CL_MAKE_VERSION(3, 1, 0); });
    if (languages.empty())
        languages = {{CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                     {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                     {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"}};
    answers[CL_DEVICE_OPENCL_C_ALL_VERSIONS] = packed(languages);
    if (std::string& language = answers[CL_DEVICE_OPENCL_C_VERSION]; language.starts_with("OpenCL C 3."))
        language[std::strlen("OpenCL C 3.")] = '0';
    // Programs cache binaries by the device's name and versions, and JCL's binaries differ from the vendor's.
    answers[CL_DEVICE_VERSION] = packedText(version + " via JCL");
    std::string& driver = answers[CL_DRIVER_VERSION];
    driver = packedText(driver.substr(0, driver.find('\0')) + " via JCL");
    answers[CL_DEVICE_NUMERIC_VERSION] =
        packed<cl_version>(CL_MAKE_VERSION(version[digits] - '0', version[digits + 2] - '0', 0));
    answers.try_emplace(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, packed<std::size_t>(1));
    for (const cl_uint name :
         {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT,
          CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT,
          CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT})
        answers.try_emplace(name, packed<cl_uint>(0));
}

} // namespace

Answers presented(const protocol::Properties& vendors, const protocol::DeviceInfo& info, bool asGpu) {
    Answers answers;
    for (const auto& [name, answer] : vendors.entries)
        answers[name] = answer;
    presentExtensions(answers);
    presentAbsences(answers);
    presentVersion(answers);

    const auto type =
        protocol::unpacked<cl_device_type>(answers[CL_DEVICE_TYPE]) & ~cl_device_type{CL_DEVICE_TYPE_DEFAULT};
    answers[CL_DEVICE_TYPE] = packed<cl_device_type>(asGpu ? CL_DEVICE_TYPE_GPU : type);
    answers[CL_DEVICE_GLOBAL_MEM_SIZE] = packed<cl_ulong>(info.memoryBytes);
    answers[CL_DEVICE_MAX_MEM_ALLOC_SIZE] = packed<cl_ulong>(info.maxAllocationBytes);
    answers[CL_DEVICE_QUEUE_ON_HOST_PROPERTIES] =
        packed<cl_bitfield>(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    return partOf(std::move(answers), info.computeUnits);
}

Answers partOf(Answers whole, std::uint64_t computeUnits) {
    using Ways = std::vector<cl_device_partition_property>;
    const bool divides =
        computeUnits > 1 &&
        std::ranges::count(protocol::unpackedList<Ways::value_type>(whole[CL_DEVICE_PARTITION_PROPERTIES]),
                           CL_DEVICE_PARTITION_BY_COUNTS) != 0;
    whole[CL_DEVICE_MAX_COMPUTE_UNITS] = packed<cl_uint>(computeUnits);
    whole[CL_DEVICE_PARTITION_MAX_SUB_DEVICES] = packed<cl_uint>(divides ? computeUnits : 0);
    whole[CL_DEVICE_PARTITION_PROPERTIES] =
        packed(divides ? Ways{CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS} : Ways{0});
    return whole;
}

} // namespace jcl::icd
