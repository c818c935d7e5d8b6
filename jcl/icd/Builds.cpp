// Building, compiling and linking. Each waits for its result, also where a callback would allow it to return sooner.

#include <jcl/icd/Preprocessing.h>
#include <jcl/icd/Program.h>
#include <jcl/icd/ProgramAnalysis.h>
#include <jcl/icd/Session.h>
#include <jcl/plan/policy/RunTimes.h>
#include <jcl/source/Options.h>

namespace jcl::icd {
namespace {

using protocol::ProgramSource;
using Form = ProgramSource::Form;
using BuildListener = void(CL_CALLBACK*)(cl_program, void*);

/// The error codes for a build, a compilation or a link.
struct ErrorCodes {
    cl_int failure;
    cl_int wrongOptions;
};

/// The program's builds for the listed devices, or all.
std::vector<DeviceBuild> chosenBuilds(const Program& program, cl_uint count, const cl_device_id* devices) {
    std::vector<DeviceBuild> builds;
    for (cl_device_id device : listOf(devices, count, CL_INVALID_VALUE))
        builds.push_back(program.buildOn(device));
    return builds.empty() ? *program.builds() : builds;
}

/// Builds for the virtual device, which succeeds if any member does. Members that fail, now or later, run none of the
/// kernels. So that they do not depend on who is done first, the kernels' limits are those of the most powerful member.
plan::ProgramBuild buildOnMembers(DeviceBuild& build) {
    const plan::ProgramBuilds results = theEngine().buildOnBest(build.source);
    if (results.empty())
        return {true, "every member of the virtual device is lost", {}, false, {}};
    const std::vector<plan::Member> members = theEngine().members();
    const plan::ProgramBuild* best = &results.begin()->second;
    double mostPower = 0;
    for (const auto& [member, result] : results) {
        if (!result.error.empty())
            continue;
        build.members.push_back(member);
        if (const double power = plan::powerOf(members[member.value].info, UINT64_MAX);
            result.ended && power > mostPower)
            std::tie(best, mostPower) = std::pair(&result, power);
    }
    plan::ProgramBuild common = *best;
    common.signatures = withinLimits(best->signatures, build.device->info());
    for (const auto& [member, result] : results) {
        if (!result.error.empty() && common.error.empty())
            common.log += "\nwarning: it will not run on " + members[member.value].info.label() + ":\n" + result.error;
    }
    return common;
}

/// Runs builds that have the same binary and the same `macroViewOf`, on all their devices at once.
void runAlike(const std::vector<DeviceBuild*>& builds, ErrorCodes codes, bool hurries, cl_int& status) {
    Devices devices;
    std::vector<protocol::DeviceId> ids;
    ids.reserve(builds.size());
    for (const DeviceBuild* build : builds) // the virtual device comes alone, so any id will do for its result
        ids.push_back(devices.emplace_back(build->device)->id().value_or(protocol::DeviceId()));
    const Prepared prepared = prepare(builds.front()->binary, devices, hurries);
    const auto analysis = std::make_shared<ProgramAnalysis>(prepared.source, prepared.lines);
    for (DeviceBuild* build : builds)
        build->source = prepared.source;
    analysis->beginInference();
    const plan::ProgramBuilds results = devices.front()->isVirtual()
                                            ? plan::ProgramBuilds{{ids.front(), buildOnMembers(*builds.front())}}
                                            : theEngine().buildOnAll(prepared.source, ids);
    if (results.begin()->second.error.empty())
        analysis->finishBuild();
    for (DeviceBuild* build : builds) {
        const plan::ProgramBuild& result = results.at(build->device->id().value_or(protocol::DeviceId()));
        const std::string loss = build->device->loss();
        const bool failed = !loss.empty() || !result.error.empty();
        build->status = failed ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
        build->log = !loss.empty() ? loss : prepared.warnings + prepared.lines.translate(result.error + result.log);
        build->signatures = result.signatures;
        build->analysis = analysis;
        if (failed)
            status = result.wrongOptions ? codes.wrongOptions : codes.failure;
    }
}

/// Builds the binaries on their devices. Returns the status of the call. A build that fails while it `hurries` is tried
/// again if a member was slow to join or to answer, since that one may read the program differently.
cl_int runBuilds(std::vector<DeviceBuild>& builds, ErrorCodes codes, bool hurries = Session::get().hurries()) {
    std::map<std::pair<std::string, std::string>, std::vector<DeviceBuild*>> groups;
    for (DeviceBuild& build : builds)
        groups[{builds.size() > 1 ? build.binary->bytes() : "", macroViewOf(*build.device)}].push_back(&build);
    cl_int status = CL_SUCCESS;
    for (const auto& [kind, alike] : groups)
        runAlike(alike, codes, hurries, status);
    if (status == CL_SUCCESS || !hurries)
        return status;
    Session::get().joinDeferred();
    const auto wasLeftOut = [&late = *builds.front().source->late](protocol::DeviceId member) {
        return std::ranges::count(late.served, member) == 0;
    };
    return std::ranges::any_of(theEngine().present(), wasLeftOut) ? runBuilds(builds, codes, false) : status;
}

/// A build that failed leaves no binary.
void dropFailed(std::vector<DeviceBuild>& builds) {
    for (DeviceBuild& build : builds)
        build.binary = build.status == CL_BUILD_SUCCESS ? build.binary : nullptr;
}

/// Builds or compiles the program's text.
cl_int runText(const Program& program, std::vector<DeviceBuild>& builds, Form form, ErrorCodes codes,
               const std::map<std::string, std::string>& headers) {
    cl_int status = codes.failure;
    try {
        const auto binary = std::make_shared<Binary>(form);
        binary->units.push_back(source::collectFiles(*program.text, "<source>", builds.front().options, headers));
        for (DeviceBuild& build : builds)
            build.binary = binary;
        status = runBuilds(builds, codes);
    } catch (const Error& error) {
        for (DeviceBuild& build : builds)
            build = {build.device, nullptr, CL_BUILD_ERROR, build.options, error.what()};
    }
    dropFailed(builds);
    return status;
}

/// Marks the builds as running, has `work(builds)` give their results, and tells the listener.
template <class Work>
void rebuild(Program& program, std::vector<DeviceBuild> builds, const char* options, BuildListener listener,
             void* userData, Work work) {
    const Ref<Program> held(&program); // the listener may release it
    require(listener != nullptr || userData == nullptr, CL_INVALID_VALUE);
    for (DeviceBuild& build : builds)
        build = {build.device, build.binary, CL_BUILD_IN_PROGRESS, options != nullptr ? options : ""};
    program.replace(builds);
    cl_int status = CL_SUCCESS;
    try {
        status = work(builds);
    } catch (...) {
        status = currentCode();
        for (DeviceBuild& build : builds)
            build.status = CL_BUILD_ERROR;
    }
    program.replace(builds);
    if (listener != nullptr)
        listener(&program, userData);
    require(status == CL_SUCCESS, status);
}

void buildProgram(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options,
                  BuildListener listener, void* userData) {
    constexpr ErrorCodes codes{CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS};
    Program& program = Program::from(handle);
    const std::vector<DeviceBuild> chosen = chosenBuilds(program, count, devices);
    require(program.text || std::ranges::count(chosen, nullptr, &DeviceBuild::binary) == 0, CL_INVALID_BINARY);
    rebuild(program, chosen, options, listener, userData, [&](std::vector<DeviceBuild>& builds) {
        if (program.text)
            return runText(program, builds, Form::Built, codes, {});
        for (DeviceBuild& build : builds) { // a binary keeps the options that it was made with
            if (build.binaryType() != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
                build.binary = std::make_shared<Binary>(Form::Linked, build.binary->units);
        }
        return runBuilds(builds, codes);
    });
}

void compileProgram(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options,
                    cl_uint headerCount, const cl_program* headers, const char** names, BuildListener listener,
                    void* userData) {
    Program& program = Program::from(handle);
    const std::vector<DeviceBuild> chosen = chosenBuilds(program, count, devices);
    listOf(headers, headerCount, CL_INVALID_VALUE);
    std::map<std::string, std::string> texts;
    for (const char*& name : listOf(names, headerCount, CL_INVALID_VALUE)) {
        require(name != nullptr, CL_INVALID_VALUE);
        texts.try_emplace(name, Program::from(headers[&name - names]).text.value_or(""));
    }
    require(program.text.has_value(), CL_INVALID_OPERATION);
    rebuild(program, chosen, options, listener, userData, [&](std::vector<DeviceBuild>& builds) {
        return runText(program, builds, Form::Compiled, {CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_COMPILER_OPTIONS},
                       texts);
    });
}

/// The binary that links the inputs on one device. Null if none of the inputs is for that device.
std::shared_ptr<const Binary> linkedOn(Device& device, std::span<const cl_program> inputs, const std::string& options) {
    Binary linked{source::Options(options).has("-create-library") ? Form::Library : Form::Linked, {}, options};
    std::size_t found = 0;
    for (cl_program input : inputs) {
        const Program::Builds builds = Program::from(input).builds();
        for (const DeviceBuild& build : *builds) {
            if (build.device != &device || !build.binary)
                continue;
            require(build.status != CL_BUILD_IN_PROGRESS && build.binaryType() != CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                    CL_INVALID_OPERATION);
            linked.units.insert(linked.units.end(), build.binary->units.begin(), build.binary->units.end());
            ++found;
        }
    }
    require(found == 0 || found == inputs.size(), CL_INVALID_OPERATION);
    if (linked.isTooLong())
        throw BuildError("the programs to link have more than 16 MiB of source, with their includes");
    return found == 0 ? nullptr : std::make_shared<Binary>(std::move(linked));
}

/// A link that fails still gives its program, for the log.
cl_program CL_API_CALL linkProgram(cl_context handle, cl_uint count, const cl_device_id* devices, const char* options,
                                   cl_uint inputCount, const cl_program* inputs, BuildListener listener, void* userData,
                                   cl_int* status) noexcept {
    Ref<Program> program;
    cl_int code = CL_SUCCESS;
    try {
        requireOwnProcess();
        Context& context = Context::from(handle);
        require(inputCount > 0 && inputs != nullptr && (listener != nullptr || userData == nullptr), CL_INVALID_VALUE);
        std::vector<DeviceBuild> all;
        for (const Ref<Device>& device : devicesAmong(context, count, devices))
            all.push_back({device, linkedOn(*device, {inputs, inputCount}, options != nullptr ? options : "")});
        std::vector<DeviceBuild> chosen;
        std::ranges::copy_if(all, std::back_inserter(chosen),
                             [](const DeviceBuild& build) { return build.binary != nullptr; });
        require(!chosen.empty(), CL_INVALID_OPERATION);
        program = new Program(context, std::move(all));
        program->handOut();
        rebuild(*program, chosen, options, listener, userData, [](std::vector<DeviceBuild>& builds) {
            const cl_int linked = runBuilds(builds, {CL_LINK_PROGRAM_FAILURE, CL_INVALID_LINKER_OPTIONS});
            dropFailed(builds);
            return linked;
        });
    } catch (...) {
        code = currentCode();
    }
    if (status != nullptr)
        *status = code;
    if (program && code == CL_INVALID_LINKER_OPTIONS && listener == nullptr) {
        Program::release(program.get());
        return nullptr;
    }
    return program.get();
}

} // namespace

void addBuildCalls(cl_icd_dispatch& table) {
    table.clBuildProgram = entry<buildProgram>;
    table.clCompileProgram = entry<compileProgram>;
    table.clLinkProgram = linkProgram;
}

} // namespace jcl::icd
