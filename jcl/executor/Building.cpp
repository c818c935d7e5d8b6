#include <jcl/executor/Building.h>

#include <jcl/executor/Quirks.h>
#include <jcl/source/Splitter.h>
#include <jcl/source/TypeNames.h>

#include <Poco/String.h>

namespace jcl::executor {
namespace {

using protocol::Parameter;

Parameter::Space spaceOf(const cl::Kernel& kernel, cl_uint index, const std::string& typeName) {
    if (typeName == "sampler_t")
        return Parameter::Space::Sampler;
    if (kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(index) != CL_KERNEL_ARG_ACCESS_NONE)
        return Parameter::Space::Image;
    switch (kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index)) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL:
        return Parameter::Space::Global;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT:
        return Parameter::Space::Constant;
    case CL_KERNEL_ARG_ADDRESS_LOCAL:
        return Parameter::Space::Local;
    default:
        return Parameter::Space::Value;
    }
}

Parameter parameterOf(const cl::Kernel& kernel, cl_uint index) {
    Parameter parameter;
    parameter.name = kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index);
    parameter.typeName = kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index);
    if (parameter.typeName.ends_with('*'))
        parameter.typeName = Poco::trim(parameter.typeName.substr(0, parameter.typeName.size() - 1));
    parameter.space = spaceOf(kernel, index, parameter.typeName);
    if (const auto type = source::BuiltinType::parse(parameter.typeName)) {
        parameter.scalar = type->scalar;
        parameter.components = type->components;
        parameter.size = type->size();
    }
    return parameter;
}

} // namespace

std::string logOf(const Driver& driver, const cl::Program& program) {
    return program() == nullptr ? "" : Poco::trim(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(driver.device));
}

void throwLog(const Driver& driver, const cl::Program& program, const cl::Error& error) {
    const std::string log = logOf(driver, program);
    const std::string explained = Poco::trim(describe(error) + "\n" + log);
    switch (error.err()) {
    case CL_INVALID_BUILD_OPTIONS:
    case CL_INVALID_COMPILER_OPTIONS:
    case CL_INVALID_LINKER_OPTIONS:
        throw OptionsError(explained);
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_COMPILE_PROGRAM_FAILURE:
    case CL_LINK_PROGRAM_FAILURE:
        throw BuildError(log.empty() ? explained : log);
    default:
        throw BuildError(explained);
    }
}

cl::Program retryOnCacheRace(const Driver& driver, const std::function<cl::Program()>& attempt) {
    for (int attemptsLeft = 4;; --attemptsLeft) {
        try {
            return attempt();
        } catch (const OptionsError&) {
            throw;
        } catch (const BuildError& failure) {
            if (attemptsLeft == 0 || !quirks::mayBeCacheRace(driver.info, failure.what()))
                throw;
        }
    }
}

cl::Program build(const Driver& driver, cl::Program program, const std::string& options) {
    try {
        program.build(std::vector{driver.device}, (options + driver.buildOptions).c_str());
    } catch (const cl::Error& error) {
        throwLog(driver, program, error);
    }
    return program;
}

cl::Program buildText(const Driver& driver, const std::string& text, const std::string& options) {
    return retryOnCacheRace(driver, [&] { return build(driver, {driver.context, text}, options); });
}

void runForBytes(const Driver& driver, cl::Kernel kernel, std::span<std::byte> result) {
    const cl::Buffer buffer(driver.context, CL_MEM_COPY_HOST_PTR, result.size(), result.data());
    kernel.setArg(0, buffer);
    const cl::CommandQueue queue(driver.context, driver.device);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1);
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, result.size(), result.data());
}

std::vector<cl::Kernel> kernelsOf(cl::Program program) {
    std::vector<cl::Kernel> kernels;
    if (program.getInfo<CL_PROGRAM_NUM_KERNELS>() > 0)
        program.createKernels(&kernels);
    return kernels;
}

std::string describable(const Driver& driver, const std::string& text) {
    return quirks::needsParameters(driver.info) ? source::fillEmptyKernels(text) : text;
}

protocol::Signature signatureOf(const Driver& driver, const cl::Kernel& kernel) {
    protocol::Signature signature;
    signature.name = kernel.getInfo<CL_KERNEL_FUNCTION_NAME>();
    for (cl_uint i = 0; i < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++i)
        signature.parameters.push_back(parameterOf(kernel, i));
    std::erase_if(signature.parameters,
                  [](const Parameter& parameter) { return source::sizeOfAdded(parameter.name) > 0; });
    std::ranges::copy(kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(driver.device),
                      signature.requiredGroup.begin());
    signature.localBytes = kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(driver.device);
    return signature;
}

} // namespace jcl::executor
