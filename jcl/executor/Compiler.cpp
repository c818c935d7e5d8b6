#include <jcl/executor/Compiler.h>

#include <jcl/Error.h>
#include <jcl/executor/BuildCache.h>
#include <jcl/executor/BuildOptions.h>
#include <jcl/executor/Building.h>
#include <jcl/executor/Quirks.h>
#include <jcl/executor/WrittenProgram.h>
#include <jcl/source/Preprocessor.h>
#include <jcl/source/Splitter.h>
#include <jcl/source/Traits.h>

#include <algorithm>

namespace jcl::executor {
namespace {

using protocol::Parameter;
using protocol::Signature;

void resolveTypes(const Driver& driver, const cl::Program& program, const std::vector<Parameter*>& parameters) {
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

/// Builds the program for its signatures, and returns the marks of the branches that were taken.
std::set<std::string> inspect(const Driver& driver, const protocol::ProgramSource& source,
                              std::vector<Signature>& signatures) {
    const std::string text = quirks::needsParameters(driver.info) ? source::fillEmptyKernels(source.text) : source.text;
    const std::string marked = source::markBranches(text);
    cl::Program program;
    try {
        program = buildText(driver, marked, source.options + " -cl-kernel-arg-info");
    } catch (const BuildError&) {
        if (marked != text)
            buildText(driver, text, source.options); // for a log with the right lines
        throw;
    }
    std::set<std::string> marks;
    for (const cl::Kernel& kernel : kernelsOf(program)) {
        Signature signature = signatureOf(driver, kernel);
        if (source::isMark(signature.name))
            marks.insert(signature.name);
        else
            signatures.push_back(std::move(signature));
    }
    std::ranges::sort(signatures, {}, &Signature::name);
    return marks;
}

/// The rewritten program, or none if that does not build. Fills in the entry.
cl::Program buildFromSource(const Driver& driver, const protocol::ProgramSource& source, BuildCache::Entry& entry) {
    const std::set<std::string> marks = inspect(driver, source, entry.signatures);
    std::string reason;
    for (const bool pointers : {true, false}) { // one may point to a type that has no size
        const std::vector<Parameter*> opaque = source::opaqueParameters(entry.signatures, pointers);
        try {
            const std::string text =
                source::rewriteForSplitting(source::preprocess(source.text, source.options, marks), entry.signatures) +
                source::typeProbeOf(opaque);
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

cl::Program buildFromCache(const Driver& driver, const protocol::ProgramSource& source, const std::string& program) {
    if (quirks::binariesAreCostly(driver.info))
        return buildText(driver, program, source.options + " -w");
    return build(driver, {driver.context, {driver.device}, {{program.begin(), program.end()}}}, "");
}

} // namespace

BuiltProgram compile(const Driver& driver, const protocol::ProgramSource& source, const std::string& cacheFolder) {
    if (source.textBytes() > protocol::ProgramSource::maxBytes)
        throw BuildError("a program may have " + std::to_string(protocol::ProgramSource::maxBytes >> 20) + " MiB");
    requireHarmless(source.options);
    for (const protocol::ProgramSource::Unit& unit : source.units)
        requireHarmless(unit.options);
    const auto calling = driver.lock();
    const SignalStackKeeper keeper;
    if (source.asWritten())
        return buildAsWritten(driver, source);
    const BuildCache cache(cacheFolder, driver.info, source);
    std::optional<BuildCache::Entry> entry = cache.load();
    cl::Program split;
    if (entry) {
        split = buildFromCache(driver, source, entry->program);
    } else {
        split = buildFromSource(driver, source, entry.emplace());
        if (split() != nullptr) // a failure may pass, as a lack of memory does
            cache.save(*entry);
    }
    BuiltProgram built{std::move(entry->signatures), {}, source::traitsOf(source.text, source.options).prints};
    cl::Program original;
    for (Signature& signature : built.signatures) {
        if (!signature.splitObstacle.empty() && original() == nullptr)
            original = buildText(driver, source.text, source.options + " -w");
        const cl::Kernel kernel = signature.splitObstacle.empty()
                                      ? cl::Kernel(split, source::splitName(built.kernels.size()).c_str())
                                      : cl::Kernel(original, signature.name.c_str());
        signature.maxGroupSize = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(driver.device);
        built.kernels.push_back(kernel);
    }
    return built;
}

} // namespace jcl::executor
