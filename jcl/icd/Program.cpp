#include <jcl/icd/Program.h>

#include <jcl/icd/Session.h>

#include <fmt/format.h>

namespace jcl::icd {
namespace {

using std::size_t;

cl_program createProgramWithSource(cl_context handle, cl_uint count, const char** strings, const size_t* lengths) {
    Context& context = Context::from(handle);
    require(count > 0 && strings != nullptr, CL_INVALID_VALUE);
    std::string text;
    for (cl_uint i = 0; i < count; ++i) {
        require(strings[i] != nullptr, CL_INVALID_VALUE);
        // Many programs count the terminator.
        text.append(strings[i], strnlen(strings[i], lengths != nullptr && lengths[i] != 0 ? lengths[i] : SIZE_MAX / 2));
    }
    std::vector<DeviceBuild> builds;
    for (const Ref<Device>& device : context.devices)
        builds.push_back({device});
    return (new Program(context, std::move(builds), std::move(text)))->handOut();
}

cl_program createProgramWithBinary(cl_context handle, cl_uint count, const cl_device_id* devices, const size_t* lengths,
                                   const unsigned char** binaries, cl_int* statuses) {
    Context& context = Context::from(handle);
    require(count > 0 && lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE);
    std::vector<DeviceBuild> builds;
    cl_int worst = CL_SUCCESS;
    for (const Ref<Device>& device : devicesAmong(context, count, devices)) {
        const size_t i = builds.size();
        const bool given = lengths[i] != 0 && binaries[i] != nullptr;
        builds.push_back(
            {device, given ? Binary::from({reinterpret_cast<const char*>(binaries[i]), lengths[i]}) : nullptr});
        const cl_int unreadable = given ? CL_INVALID_BINARY : CL_INVALID_VALUE;
        worst = builds.back().binary ? worst : unreadable;
        if (statuses != nullptr)
            statuses[i] = builds.back().binary ? CL_SUCCESS : unreadable;
    }
    require(worst == CL_SUCCESS, worst);
    return (new Program(context, std::move(builds)))->handOut();
}

cl_program createProgramWithBuiltInKernels(cl_context context, cl_uint count, const cl_device_id* devices,
                                           const char* /*names*/) {
    devicesAmong(Context::from(context), count, devices);
    throw StatusError{CL_INVALID_VALUE}; // no device lists any
}

template <class Item> auto eachOf(const std::vector<DeviceBuild>& builds, Item item) {
    std::vector<std::invoke_result_t<Item, const DeviceBuild&>> items;
    std::ranges::transform(builds, std::back_inserter(items), item);
    return items;
}

std::string binaryOrNone(const DeviceBuild& build) {
    return build.binary ? build.binary->bytes() : "";
}

std::string programInfo(const Program& program, cl_program_info name) {
    const Program::Builds builds = program.builds();
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return program.packedCount();
    case CL_PROGRAM_CONTEXT:
        return program.context->packedHandle();
    case CL_PROGRAM_NUM_DEVICES:
        return packed<cl_uint>(builds->size());
    case CL_PROGRAM_DEVICES:
        return packed(eachOf(*builds, [](const DeviceBuild& build) -> cl_device_id { return build.device.get(); }));
    case CL_PROGRAM_SOURCE:
        return packedText(program.text.value_or(""));
    case CL_PROGRAM_IL:
        return {};
    case CL_PROGRAM_BINARY_SIZES:
        return packed(eachOf(*builds, [](const DeviceBuild& build) { return binaryOrNone(build).size(); }));
    case CL_PROGRAM_NUM_KERNELS:
        return packed(kernelNamesOf(*builds).size());
    case CL_PROGRAM_KERNEL_NAMES:
        return packedText(fmt::format("{}", fmt::join(kernelNamesOf(*builds), ";")));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return packed<cl_bool>(CL_FALSE);
    default:
        throw StatusError{CL_INVALID_VALUE};
    }
}

void getProgramInfo(cl_program handle, cl_program_info name, size_t room, void* value, size_t* size) {
    const Program& program = Program::from(handle);
    if (name != CL_PROGRAM_BINARIES)
        return reply(programInfo(program, name), room, value, size);
    // For this query the application gives a list of pointers to write the binaries to.
    const Program::Builds builds = program.builds();
    const size_t bytes = builds->size() * sizeof(char*);
    require(value == nullptr || room >= bytes, CL_INVALID_VALUE);
    for (size_t i = 0; value != nullptr && i < builds->size(); ++i)
        reply(binaryOrNone((*builds)[i]), SIZE_MAX, static_cast<char**>(value)[i], nullptr);
    if (size != nullptr)
        *size = bytes;
}

std::string buildInfo(cl_program program, cl_device_id device, cl_program_build_info name) {
    const DeviceBuild build = Program::from(program).buildOn(device);
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return packed(build.status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return packedText(build.options);
    case CL_PROGRAM_BUILD_LOG:
        return packedText(build.log);
    case CL_PROGRAM_BINARY_TYPE:
        return packed(build.binaryType());
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return packed<size_t>(0);
    default:
        throw StatusError{CL_INVALID_VALUE};
    }
}

} // namespace

cl_program_binary_type DeviceBuild::binaryType() const {
    using Form = protocol::ProgramSource::Form;
    if (!binary)
        return CL_PROGRAM_BINARY_TYPE_NONE;
    if (binary->form == Form::Compiled)
        return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    return binary->form == Form::Library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

Program::Builds Program::builds() const {
    const std::lock_guard lock(_mutex);
    return _builds;
}

DeviceBuild Program::buildOn(cl_device_id device) const {
    const Builds all = builds();
    for (const Device* whole = &Device::from(device); whole != nullptr; whole = whole->parent()) {
        if (const auto found =
                std::ranges::find(*all, whole, [](const DeviceBuild& build) { return build.device.get(); });
            found != all->end())
            return *found;
    }
    throw StatusError{CL_INVALID_DEVICE};
}

void Program::replace(const std::vector<DeviceBuild>& builds) {
    const std::lock_guard lock(_mutex);
    std::vector<DeviceBuild> all = *_builds;
    for (const DeviceBuild& build : builds) {
        const bool begins = build.status == CL_BUILD_IN_PROGRESS;
        const auto old = std::ranges::find(*_builds, build.device, &DeviceBuild::device);
        require(!begins || (kernels == 0 && old->status != CL_BUILD_IN_PROGRESS), CL_INVALID_OPERATION);
        all[old - _builds->begin()] = build;
    }
    _builds = std::make_shared<const std::vector<DeviceBuild>>(std::move(all));
}

std::vector<std::string> kernelNamesOf(const std::vector<DeviceBuild>& builds) {
    const auto build = std::ranges::find_if(builds, &DeviceBuild::hasKernels);
    require(build != builds.end(), CL_INVALID_PROGRAM_EXECUTABLE);
    std::vector<std::string> names;
    std::ranges::transform(build->signatures, std::back_inserter(names), &protocol::Signature::name);
    return names;
}

Devices devicesAmong(const Context& context, cl_uint count, const cl_device_id* handles) {
    Devices devices;
    for (cl_device_id handle : listOf(handles, count, CL_INVALID_VALUE))
        require(context.covers(*devices.emplace_back(&Device::from(handle))), CL_INVALID_DEVICE);
    if (!std::ranges::all_of(devices, &Device::isOpen))
        Session::get().open(devices);
    return devices.empty() ? context.devices : devices;
}

void addProgramCalls(cl_icd_dispatch& table) {
    table.clCreateProgramWithSource = entry<createProgramWithSource>;
    table.clCreateProgramWithBinary = entry<createProgramWithBinary>;
    table.clCreateProgramWithBuiltInKernels = entry<createProgramWithBuiltInKernels>;
    table.clRetainProgram = entry<Program::retain>;
    table.clReleaseProgram = entry<Program::release>;
    table.clGetProgramInfo = entry<getProgramInfo>;
    table.clGetProgramBuildInfo = query<buildInfo>;
}

} // namespace jcl::icd
