#include <jcl/executor/DriverProgram.h>

#include <jcl/executor/Building.h>
#include <jcl/executor/Queries.h>
#include <jcl/executor/Quirks.h>
#include <jcl/source/KernelDeclarations.h>
#include <jcl/source/Splitter.h>
#include <jcl/source/Traits.h>
#include <jcl/source/TypeNames.h>

namespace jcl::executor {
namespace {

using Form = protocol::ProgramSource::Form;

constexpr const char* withParameters = " -cl-kernel-arg-info";

cl::Program compileUnit(const Driver& driver, const std::string& text, const std::string& options) {
    return retryOnCacheRace(driver, [&] {
        cl::Program unit(driver.context, describable(driver, text));
        try {
            unit.compile((options + withParameters).c_str());
        } catch (const cl::Error& error) {
            throwLog(driver, unit, error);
        }
        return unit;
    });
}

cl::Program linkUnits(const Driver& driver, const DeviceSource& source) {
    std::vector<cl::Program> units;
    std::vector<cl_program> handles;
    handles.reserve(source.units.size());
    for (const auto& [text, options] : source.units)
        handles.push_back(units.emplace_back(compileUnit(driver, text, options))());
    const std::string options = source.linkOptions + (quirks::linksWithParameters(driver.info) ? withParameters : "");
    return retryOnCacheRace(driver, [&] {
        cl_int status = CL_SUCCESS; // the bindings would drop the program of a failed link, and so its log
        cl::Program linked(clLinkProgram(driver.context(), 1, &driver.device(), options.c_str(), handles.size(),
                                         handles.data(), nullptr, nullptr, &status));
        if (status != CL_SUCCESS)
            throwLog(driver, linked, cl::Error(status, "clLinkProgram"));
        return linked;
    });
}

/// The only argument size that the driver accepts for a struct or a typedef; 0 if it accepts several.
std::uint64_t acceptedSize(const Driver& driver, const cl::Kernel& kernel, cl_uint index) {
    const std::vector<std::byte> zeros(driver.device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>() + 1);
    const auto accepts = [&](std::size_t size) {
        return clSetKernelArg(kernel(), index, size, zeros.data()) == CL_SUCCESS;
    };
    for (std::size_t size = 1; size < zeros.size() && !quirks::isOclgrind(driver.info); ++size) { // it logs refusals
        if (accepts(size))
            return accepts(size + 1) ? 0 : size;
    }
    return 0;
}

using Names = std::set<std::string, std::less<>>;

/// `sampler_t` and its aliases. Drivers report a type's name as written, and crash if a sampler is set as a value.
Names samplerTypesIn(const DeviceSource& source) {
    Names names{"sampler_t"};
    for (const auto& unit : source.units)
        source::addAliases(unit.text, names);
    return names;
}

protocol::Signature fullSignatureOf(const Driver& driver, const cl::Kernel& kernel, const Names& samplerTypes) {
    protocol::Signature signature = signatureOf(driver, kernel);
    signature.properties = propertiesOf(kernel, driver.device);
    signature.maxGroupSize = quirks::understatesGroups(driver.info)
                                 ? driver.info.maxGroupSize
                                 : kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(driver.device);
    for (cl_uint i = 0; i < signature.parameters.size(); ++i) {
        protocol::Parameter& parameter = signature.parameters[i];
        parameter.properties = propertiesOf(kernel, i);
        if (samplerTypes.contains(parameter.typeName))
            parameter.space = protocol::Parameter::Space::Sampler;
        if (parameter.space == protocol::Parameter::Space::Value && parameter.size == 0)
            parameter.size = acceptedSize(driver, kernel, i);
    }
    return signature;
}

BuiltProgram builtFrom(const Driver& driver, const DeviceSource& source, const cl::Program& program) {
    const auto prints = [](const DeviceSource::Unit& unit) { return source::traitsOf(unit.text).prints; };
    BuiltProgram built{{}, {}, std::ranges::any_of(source.units, prints), false, logOf(driver, program)};
    if (source.form != Form::Compiled && source.form != Form::Library)
        built.kernels = kernelsOf(program);
    const Names samplerTypes = samplerTypesIn(source);
    for (const cl::Kernel& kernel : built.kernels)
        built.signatures.push_back(fullSignatureOf(driver, kernel, samplerTypes));
    return built;
}

/// Sets the arguments that JCL has added to zeros, once and for all.
BuiltProgram forWholeLaunches(BuiltProgram built) {
    const source::Frame zeros;
    built.asWritten = true;
    for (std::size_t i = 0; i < built.kernels.size(); ++i) {
        cl::Kernel& kernel = built.kernels[i];
        protocol::Signature& signature = built.signatures[i];
        signature.splitObstacle = "it is run as written";
        signature.observesGroup = true;
        for (auto j = static_cast<cl_uint>(signature.parameters.size()); j < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++j)
            kernel.setArg(j, source::sizeOfAdded(kernel.getArgInfo<CL_KERNEL_ARG_NAME>(j)), &zeros);
    }
    return built;
}

} // namespace

BuiltProgram buildRewritten(const Driver& driver, const DeviceSource& source) {
    const auto& [text, options] = source.units.front();
    std::vector<protocol::Signature> declared = source::declaredKernels(text);
    const std::string rewritten = source::rewriteForSplitting(text, declared);
    BuiltProgram built = builtFrom(driver, source, buildText(driver, rewritten, options + withParameters));
    const auto spaceOf = [](const protocol::Parameter& parameter) {
        return parameter.isForImages() ? protocol::Parameter::Space::Value : parameter.space;
    };
    for (protocol::Signature& signature : built.signatures) {
        const auto found = std::ranges::find(declared, signature.name, &protocol::Signature::name);
        if (found == declared.end() ||
            !std::ranges::equal(signature.parameters, found->parameters, {}, spaceOf, spaceOf))
            throw BuildError("the declaration of '" + signature.name + "' is not understood");
        signature.splitObstacle = found->splitObstacle;
        signature.observesGroup = found->observesGroup;
    }
    return built;
}

BuiltProgram buildAsWritten(const Driver& driver, const DeviceSource& source) {
    if (source.maySplit && driver.info.type == DeviceType::Cpu) {
        try {
            const auto rewritten = std::make_shared<BuiltProgram>(buildRewritten(driver, source));
            BuiltProgram built = *rewritten;
            built.forSplitting = rewritten;
            for (cl::Kernel& kernel : built.kernels) // chunks set other arguments
                kernel = {kernel.getInfo<CL_KERNEL_PROGRAM>(), kernel.getInfo<CL_KERNEL_FUNCTION_NAME>().c_str()};
            return forWholeLaunches(std::move(built));
        } catch (const BuildError&) { // NOLINT(bugprone-empty-catch): the user's own text shows whose fault it is
        }
    }
    const DeviceSource::Unit& first = source.units.front();
    cl::Program program;
    if (source.form == Form::Built)
        program = buildText(driver, describable(driver, first.text), first.options + withParameters);
    else if (source.form == Form::Compiled)
        program = compileUnit(driver, first.text, first.options);
    else
        program = linkUnits(driver, source);
    return forWholeLaunches(builtFrom(driver, source, program));
}

} // namespace jcl::executor
