#include <jcl/executor/Compiler.h>

#include <jcl/Error.h>
#include <jcl/executor/BuildCache.h>
#include <jcl/executor/BuildOptions.h>
#include <jcl/executor/Building.h>
#include <jcl/executor/DriverProgram.h>
#include <jcl/executor/MergeProgram.h>
#include <jcl/executor/Quirks.h>
#include <jcl/source/Splitter.h>
#include <jcl/source/Traits.h>

#include <algorithm>

namespace jcl::executor {
namespace {

using protocol::Parameter;
using protocol::Signature;
using Unit = DeviceSource::Unit;

void resolveTypes(const Driver& driver, const cl::Program& program, const std::vector<Parameter*>& parameters) {
    if (parameters.empty())
        return;
    std::vector<std::array<cl_ulong, 2>> answers(parameters.size());
    runForBytes(driver, {program, source::typeProbeName}, std::as_writable_bytes(std::span(answers)));
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const auto [size, code] = answers[i];
        parameters[i]->size = size;
        parameters[i]->scalar = static_cast<Scalar>(code / 32);
        parameters[i]->components = std::max<cl_ulong>(code % 32, 1);
    }
}

std::vector<Signature> signaturesOf(const Driver& driver, const Unit& source) {
    std::vector<Signature> signatures;
    for (const cl::Kernel& kernel :
         kernelsOf(buildText(driver, describable(driver, source.text), source.options + " -cl-kernel-arg-info")))
        signatures.push_back(signatureOf(driver, kernel));
    std::ranges::sort(signatures, {}, &Signature::name);
    return signatures;
}

/// Returns the rewritten program, or a null program if that does not build. Fills in `entry`.
cl::Program buildFromSource(const Driver& driver, const Unit& source, BuildCache::Entry& entry) {
    entry.signatures = signaturesOf(driver, source);
    std::string reason;
    for (const bool pointers : {true, false}) { // a pointer's target type may have no size
        const std::vector<Parameter*> opaque = source::opaqueParameters(entry.signatures, pointers);
        try {
            const std::string text =
                source::rewriteForSplitting(source.text, entry.signatures) + source::typeProbeOf(opaque);
            cl::Program split = buildText(driver, text, source.options + " -w");
            resolveTypes(driver, split, opaque);
            if (quirks::binariesAreCostly(driver.info)) {
                entry.program = text;
            } else {
                const auto binary = split.getInfo<CL_PROGRAM_BINARIES>().at(0);
                entry.program.assign(binary.begin(), binary.end());
            }
            return split;
        } catch (const BuildError& error) {
            reason = error.what();
        }
        if (opaque.empty())
            break;
    }
    for (Signature& signature : entry.signatures)
        signature.splitObstacle =
            "its program could not be rewritten for splitting: " + reason.substr(0, reason.find('\n'));
    return {};
}

cl::Program buildFromCache(const Driver& driver, const Unit& source, const std::string& program) {
    if (quirks::binariesAreCostly(driver.info))
        return buildText(driver, program, source.options + " -w");
    return build(driver, {driver.context, {driver.device}, {{program.begin(), program.end()}}}, "");
}

BuiltProgram buildForJobs(const Driver& driver, const Unit& source, const std::string& cacheFolder) {
    const BuildCache cache(cacheFolder, driver.info, source.text, source.options);
    std::optional<BuildCache::Entry> entry = cache.load();
    cl::Program split;
    if (entry) {
        split = buildFromCache(driver, source, entry->program);
    } else {
        split = buildFromSource(driver, source, entry.emplace());
        if (split() != nullptr) // a failure is not cached: it may be temporary, like a lack of memory
            cache.save(*entry);
    }
    BuiltProgram built{std::move(entry->signatures), {}, source::traitsOf(source.text).prints};
    cl::Program original;
    for (Signature& signature : built.signatures) {
        if (!signature.splitObstacle.empty() && original() == nullptr)
            original = buildText(driver, source.text, source.options + " -w");
        const cl::Kernel kernel(signature.splitObstacle.empty() ? split : original, signature.name.c_str());
        signature.maxGroupSize = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(driver.device);
        built.kernels.push_back(kernel);
    }
    return built;
}

} // namespace

BuiltProgram compile(const Driver& driver, const protocol::ProgramSource& source, DeviceMacros& macros,
                     const std::string& cacheFolder) {
    using Form = protocol::ProgramSource::Form;
    requireHarmless(source.linkOptions);
    for (const protocol::ProgramSource::Unit& unit : source.units)
        requireHarmless(unit.options);
    const auto calling = driver.lock();
    const SignalStackKeeper keeper;
    if (source.form == Form::Merging)
        return quirks::sharesHostMemory(driver.info) ? hostMergeProgram(source.element)
                                                     : buildMergeProgram(driver, source.element);
    const DeviceSource own(source, macros);
    const Unit& first = own.units.front();
    if (own.form == Form::MacroQuery)
        return {.signatures = {},
                .kernels = {},
                .log =
                    protocol::linesOf(macros.lookUp(protocol::namesOf(protocol::macrosIn(first.text)), first.options))};
    if (source.asWritten())
        return buildAsWritten(driver, own);
    return source.hasOriginal() ? buildRewritten(driver, own) : buildForJobs(driver, first, cacheFolder);
}

} // namespace jcl::executor
