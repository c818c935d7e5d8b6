#include <jcl/icd/Kernel.h>

#include <jcl/icd/Sampler.h>

namespace jcl::icd {
namespace {

using protocol::Parameter;
using std::size_t;

std::vector<Kernel::Variant> variantsOf(const Program& program, const std::string& name) {
    const Program::Builds builds = program.builds();
    require(std::ranges::any_of(*builds, &DeviceBuild::hasKernels), CL_INVALID_PROGRAM_EXECUTABLE);
    std::vector<Kernel::Variant> variants;
    for (const DeviceBuild& build : *builds) {
        const auto found = std::ranges::find(build.signatures, name, &protocol::Signature::name);
        if (found == build.signatures.end())
            continue;
        variants.push_back({build.device, build.source, *found, build.members, build.analysis});
        require(std::ranges::equal((*found)->parameters, variants.front().signature->parameters, {}, &Parameter::space,
                                   &Parameter::space),
                CL_INVALID_KERNEL_DEFINITION);
    }
    require(!variants.empty(), CL_INVALID_KERNEL_NAME);
    return variants;
}

cl_kernel createKernel(cl_program handle, const char* name) {
    Program& program = Program::from(handle);
    require(name != nullptr, CL_INVALID_VALUE);
    return (new Kernel(program, name))->handOut();
}

void createKernels(cl_program handle, cl_uint room, cl_kernel* kernels, cl_uint* count) {
    Program& program = Program::from(handle);
    const std::vector<std::string> names = kernelNamesOf(*program.builds());
    require(kernels == nullptr || room >= names.size(), CL_INVALID_VALUE);
    std::vector<Ref<Kernel>> made;
    for (size_t i = 0; kernels != nullptr && i < names.size(); ++i)
        made.emplace_back(new Kernel(program, names[i]));
    std::ranges::transform(made, kernels, [](const Ref<Kernel>& kernel) { return kernel->handOut(); });
    if (count != nullptr)
        *count = names.size();
}

cl_kernel cloneKernel(cl_kernel handle) {
    const Kernel& original = Kernel::from(handle);
    const Ref<Kernel> clone(new Kernel(*original.program, original.signature().name));
    clone->arguments = original.arguments;
    return clone->handOut();
}

template <class Handle> Handle handleAt(const void* value, size_t size) {
    require(size == sizeof(void*), CL_INVALID_ARG_SIZE);
    return value != nullptr ? protocol::unpacked<Handle>({static_cast<const char*>(value), size}) : nullptr;
}

Kernel::Argument memoryArgument(const Kernel& kernel, const Parameter& parameter, size_t size, const void* value) {
    const bool takesImage = parameter.space == Parameter::Space::Image;
    auto* const handle = handleAt<cl_mem>(value, size);
    if (handle == nullptr && !takesImage)
        return {true};
    require(value != nullptr, CL_INVALID_ARG_VALUE);
    Memory& memory = Memory::from(handle);
    require(memory.context == kernel.program->context && memory.image.has_value() == takesImage, CL_INVALID_MEM_OBJECT);
    if (takesImage) {
        const auto access = protocol::unpacked<cl_uint>(answerIn(parameter.properties, CL_KERNEL_ARG_ACCESS_QUALIFIER));
        const cl_mem_flags forbidding = (access != CL_KERNEL_ARG_ACCESS_READ_ONLY ? CL_MEM_READ_ONLY : 0) |
                                        (access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? CL_MEM_WRITE_ONLY : 0);
        require((memory.flags & forbidding) == 0, CL_INVALID_ARG_VALUE);
    }
    return {.isSet = true, .memory = &memory, .lifetime = memory.lifetime};
}

Kernel::Argument argumentOf(const Kernel& kernel, cl_uint index, size_t size, const void* value) {
    constexpr size_t mostValueBytes = 1 << 16;
    const Parameter& parameter = kernel.signature().parameters[index];
    switch (parameter.space) {
    case Parameter::Space::Local:
        require(size > 0, CL_INVALID_ARG_SIZE);
        require(value == nullptr, CL_INVALID_ARG_VALUE);
        return {.isSet = true, .localBytes = size};
    case Parameter::Space::Sampler: {
        auto* const handle = handleAt<cl_sampler>(value, size);
        require(value != nullptr, CL_INVALID_ARG_VALUE);
        return {true, packed(Sampler::from(handle).modes)};
    }
    case Parameter::Space::Value:
        require(value != nullptr, CL_INVALID_ARG_VALUE);
        for (const Kernel::Variant& variant : kernel.variants) {
            const size_t known = variant.signature->parameters[index].size;
            require(known != 0 ? size == known : size > 0 && size <= mostValueBytes, CL_INVALID_ARG_SIZE);
        }
        return {true, {static_cast<const char*>(value), size}};
    default:
        return memoryArgument(kernel, parameter, size, value);
    }
}

void setKernelArgument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
    Kernel& kernel = Kernel::from(handle);
    require(index < kernel.arguments.size(), CL_INVALID_ARG_INDEX);
    kernel.arguments[index] = argumentOf(kernel, index, size, value);
}

std::string kernelInfo(cl_kernel handle, cl_kernel_info name) {
    const Kernel& kernel = Kernel::from(handle);
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return packedText(kernel.signature().name);
    case CL_KERNEL_NUM_ARGS:
        return packed<cl_uint>(kernel.arguments.size());
    case CL_KERNEL_REFERENCE_COUNT:
        return kernel.packedCount();
    case CL_KERNEL_CONTEXT:
        return kernel.program->context->packedHandle();
    case CL_KERNEL_PROGRAM:
        return kernel.program->packedHandle();
    default:
        require(name == CL_KERNEL_ATTRIBUTES, CL_INVALID_VALUE);
        return answerIn(kernel.signature().properties, name);
    }
}

std::string parameterInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info name) {
    const Kernel& kernel = Kernel::from(handle);
    require(index < kernel.arguments.size(), CL_INVALID_ARG_INDEX);
    const std::string& answer = answerIn(kernel.signature().parameters[index].properties, name);
    const auto asksForIt = [](const std::string& options) {
        return options.find("-cl-kernel-arg-info") != std::string::npos;
    };
    const protocol::ProgramSource& source = *kernel.variants.front().source;
    require(asksForIt(source.linkOptions) ||
                std::ranges::any_of(source.units, asksForIt, &protocol::ProgramSource::Unit::options),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    return answer;
}

std::string workGroupInfo(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name) {
    const Kernel& kernel = Kernel::from(handle);
    require(device != nullptr || kernel.variants.size() == 1, CL_INVALID_DEVICE);
    const protocol::Signature& signature =
        device != nullptr ? *kernel.variantOn(Device::from(device), CL_INVALID_DEVICE).signature : kernel.signature();
    require(name != CL_KERNEL_ATTRIBUTES, CL_INVALID_VALUE);
    return name == CL_KERNEL_LOCAL_MEM_SIZE ? packed<cl_ulong>(signature.localBytes + kernel.localBytes())
                                            : answerIn(signature.properties, name);
}

} // namespace

Kernel::Kernel(Program& owner, const std::string& name)
    : program(&owner), variants(variantsOf(owner, name)), arguments(signature().parameters.size()) {
    ++program->kernels;
}

const Kernel::Variant& Kernel::variantOn(const Device& device, cl_int code) const {
    for (const Device* whole = &device; whole != nullptr; whole = whole->parent()) {
        for (const Variant& variant : variants) {
            if (variant.device == whole)
                return variant;
        }
    }
    throw StatusError{code};
}

std::uint64_t Kernel::localBytes() const {
    std::uint64_t bytes = 0;
    for (const Argument& argument : arguments)
        bytes += std::min<std::uint64_t>(argument.localBytes, UINT32_MAX); // so that the sum cannot wrap
    return bytes;
}

const std::string& answerIn(const protocol::Properties& properties, cl_uint name) {
    const std::string* answer = properties.find(name);
    require(answer != nullptr, CL_INVALID_VALUE);
    return *answer;
}

void addKernelCalls(cl_icd_dispatch& table) {
    table.clCreateKernel = entry<createKernel>;
    table.clCreateKernelsInProgram = entry<createKernels>;
    table.clCloneKernel = entry<cloneKernel>;
    table.clRetainKernel = entry<Kernel::retain>;
    table.clReleaseKernel = entry<Kernel::release>;
    table.clSetKernelArg = entry<setKernelArgument>;
    table.clGetKernelInfo = query<kernelInfo>;
    table.clGetKernelArgInfo = query<parameterInfo>;
    table.clGetKernelWorkGroupInfo = query<workGroupInfo>;
}

} // namespace jcl::icd
