#include <jcl/executor/WrittenProgram.h>

#include <jcl/executor/Building.h>
#include <jcl/executor/Queries.h>
#include <jcl/executor/Quirks.h>
#include <jcl/source/Traits.h>
#include <jcl/source/TypeNames.h>

namespace jcl::executor {
namespace {

using Form = protocol::ProgramSource::Form;

const std::string withParameters = " -cl-kernel-arg-info";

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

protocol::Signature fullSignatureOf(const Driver& driver, cl::Kernel& kernel, const Names& samplerTypes) {
    protocol::Signature signature = signatureOf(driver, kernel);
    signature.splitObstacle = "it is run as written";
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
    if (signature.parameters.size() < kernel.getInfo<CL_KERNEL_NUM_ARGS>()) // see `describable`
        kernel.setArg(0, cl_int{0});
    return signature;
}

} // namespace

BuiltProgram buildAsWritten(const Driver& driver, const DeviceSource& source) {
    const DeviceSource::Unit& first = source.units.front();
    cl::Program program;
    if (source.form == Form::Built)
        program = buildText(driver, describable(driver, first.text), first.options + withParameters);
    else if (source.form == Form::Compiled)
        program = compileUnit(driver, first.text, first.options);
    else
        program = linkUnits(driver, source);

    const auto prints = [](const DeviceSource::Unit& unit) { return source::traitsOf(unit.text).prints; };
    BuiltProgram built{{}, {}, std::ranges::any_of(source.units, prints), true, logOf(driver, program)};
    if (source.form == Form::Built || source.form == Form::Linked)
        built.kernels = kernelsOf(program);
    const Names samplerTypes = samplerTypesIn(source);
    for (cl::Kernel& kernel : built.kernels)
        built.signatures.push_back(fullSignatureOf(driver, kernel, samplerTypes));
    return built;
}

} // namespace jcl::executor
