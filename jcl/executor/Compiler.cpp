#include <jcl/executor/Compiler.h>

#include <jcl/Error.h>
#include <jcl/executor/BuildCache.h>
#include <jcl/executor/Quirks.h>
#include <jcl/source/Splitter.h>
#include <jcl/source/Traits.h>
#include <jcl/source/TypeNames.h>

#include <Poco/String.h>

#include <algorithm>

namespace jcl::executor {
namespace {

using protocol::Parameter;
using protocol::Signature;

cl::Program build(const Driver& driver, cl::Program program, const std::string& options) {
    try {
        program.build(std::vector{driver.device}, (options + driver.buildOptions).c_str());
    } catch (const cl::Error& error) {
        const std::string log = Poco::trim(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(driver.device));
        throw BuildError(
            error.err() == CL_BUILD_PROGRAM_FAILURE && !log.empty() ? log : Poco::trim(describe(error) + "\n" + log));
    }
    return program;
}

Parameter::Space spaceOf(const cl::Kernel& kernel, cl_uint index, const std::string& typeName) {
    if (typeName == "sampler_t" ||
        kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(index) != CL_KERNEL_ARG_ACCESS_NONE)
        return Parameter::Space::Unsupported;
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

std::vector<Signature> signaturesOf(const Driver& driver, cl::Program& program) {
    std::vector<cl::Kernel> kernels;
    if (program.getInfo<CL_PROGRAM_NUM_KERNELS>() > 0)
        program.createKernels(&kernels);
    std::vector<Signature> signatures;
    for (const cl::Kernel& kernel : kernels) {
        Signature& signature = signatures.emplace_back();
        signature.name = kernel.getInfo<CL_KERNEL_FUNCTION_NAME>();
        for (cl_uint i = 0; i < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++i)
            signature.parameters.push_back(parameterOf(kernel, i));
        std::erase_if(signature.parameters,
                      [](const Parameter& parameter) { return parameter.name == source::fillerName; });
        std::ranges::copy(kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(driver.device),
                          signature.requiredGroup.begin());
        signature.localBytes = kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(driver.device);
    }
    std::ranges::sort(signatures, {}, &Signature::name);
    return signatures;
}

void resolveTypes(const Driver& driver, const cl::Program& program, std::vector<Signature>& signatures) {
    const std::vector<Parameter*> parameters = source::opaqueParameters(signatures);
    if (parameters.empty())
        return;
    std::vector<std::array<cl_ulong, 2>> answers(parameters.size());
    const std::size_t bytes = answers.size() * sizeof answers.front();
    const cl::Buffer buffer(driver.context, CL_MEM_WRITE_ONLY, bytes);
    cl::Kernel probe(program, source::typeProbeName);
    probe.setArg(0, buffer);
    const cl::CommandQueue queue(driver.context, driver.device);
    queue.enqueueNDRangeKernel(probe, cl::NullRange, 1);
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, answers.data());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const auto [size, code] = answers[i];
        parameters[i]->size = size;
        parameters[i]->scalar = static_cast<Scalar>(code / 32);
        parameters[i]->components = std::max<cl_ulong>(code % 32, 1);
    }
}

/// The rewritten program, or none if that does not build.
cl::Program buildFromSource(const Driver& driver, const protocol::ProgramSource& source,
                            std::vector<Signature>& signatures) {
    const std::string text = quirks::needsParameters(driver.info) ? source::fillEmptyKernels(source.text) : source.text;
    cl::Program original = build(driver, {driver.context, text}, source.options + " -cl-kernel-arg-info");
    signatures = signaturesOf(driver, original);
    try {
        cl::Program split = build(driver, {driver.context, source::rewriteForSplitting(source.text, signatures)},
                                  source.options + " -w");
        resolveTypes(driver, split, signatures);
        return split;
    } catch (const BuildError&) {
        for (Signature& signature : signatures)
            signature.splitObstacle =
                "its program could not be rewritten for splitting, as when a function that a macro "
                "declares asks for its group or the global size";
        return {};
    }
}

cl::Program buildFromCache(const Driver& driver, const protocol::ProgramSource& source, BuildCache::Entry entry) {
    if (std::ranges::none_of(entry.signatures,
                             [](const Signature& signature) { return signature.splitObstacle.empty(); }))
        return {};
    if (!entry.binary.empty())
        return build(driver, {driver.context, {driver.device}, {{entry.binary.begin(), entry.binary.end()}}}, "");
    return build(driver, {driver.context, source::rewriteForSplitting(source.text, entry.signatures)},
                 source.options + " -w");
}

} // namespace

BuiltProgram compile(const Driver& driver, const protocol::ProgramSource& source, const std::string& cacheFolder) {
    const auto calling = driver.lock();
    const BuildCache cache(cacheFolder, driver.info, source);
    BuiltProgram built{.signatures = {}, .kernels = {}, .prints = source::traitsOf(source.text, source.options).prints};
    cl::Program split;
    if (const auto entry = cache.load()) {
        built.signatures = entry->signatures;
        split = buildFromCache(driver, source, *entry);
    } else {
        split = buildFromSource(driver, source, built.signatures);
        BuildCache::Entry made{built.signatures, {}};
        if (split() != nullptr && !quirks::binariesAreCostly(driver.info)) {
            const auto binary = split.getInfo<CL_PROGRAM_BINARIES>().at(0);
            made.binary.assign(binary.begin(), binary.end());
        }
        cache.save(made);
    }
    cl::Program original;
    for (Signature& signature : built.signatures) {
        if (!signature.splitObstacle.empty() && original() == nullptr)
            original = build(driver, {driver.context, source.text}, source.options + " -w");
        const cl::Kernel kernel = signature.splitObstacle.empty()
                                      ? cl::Kernel(split, source::splitName(built.kernels.size()).c_str())
                                      : cl::Kernel(original, signature.name.c_str());
        signature.maxGroupSize = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(driver.device);
        built.kernels.push_back(kernel);
    }
    return built;
}

} // namespace jcl::executor
