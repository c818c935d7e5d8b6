#include <jcl/api/JobCall.h>

#include <jcl/api/BufferState.h>
#include <jcl/api/Declarations.h>
#include <jcl/api/DeviceRegistry.h>
#include <jcl/api/JobInference.h>
#include <jcl/api/Objects.h>
#include <jcl/api/RangeSource.h>
#include <jcl/api/Values.h>
#include <jcl/engine/Engine.h>
#include <jcl/source/ElementFunctions.h>

#include <fmt/format.h>

#include <set>

namespace jcl::detail {
namespace {

using protocol::KernelCall;
using protocol::Parameter;
using JobState = Internals::JobState;
using ArgumentKind = Internals::ArgumentState::Kind;

/// The ids of the job's devices. `first` is the number of devices that the grid opened with.
std::vector<protocol::DeviceId> devicesOf(const JobState& job, const std::vector<Device>& all, std::size_t first) {
    std::vector<protocol::DeviceId> ids;
    for (const Device& device : job.devices ? *job.devices : all) {
        if (std::ranges::count(all, device) == 0)
            throw ArgumentError(
                fmt::format("the device {} belongs to another grid", Internals::state(device).info.label()));
        if (std::ranges::count(ids, Internals::state(device).id) != 0)
            throw ArgumentError(fmt::format("the device {} is named twice", Internals::state(device).info.label()));
        ids.push_back(Internals::state(device).id);
    }
    if (ids.empty())
        throw ArgumentError("the job's list of devices is empty");
    const std::size_t speeds = job.balancing.speeds.size();
    if (!job.devices && speeds >= first && speeds < ids.size()) // devices that joined later have no speed
        ids.resize(speeds);
    if (speeds != 0 && speeds != ids.size())
        throw ArgumentError(fmt::format("the policy needs a speed for each device: {}, not {}", ids.size(), speeds));
    return ids;
}

/// The job's policy. A repeatable job's shares must depend on the devices alone, not on timing.
protocol::Balancing balancingOf(const JobState& job, const std::vector<Device>& devices) {
    using Kind = protocol::Balancing::Kind;
    constexpr double gpuWeight = 16;
    protocol::Balancing balancing = job.balancing;
    if (!job.repeatable || !balancing.dependsOnTiming())
        return balancing;
    if (!balancing.isAdaptive())
        throw ArgumentError(
            "it is repeatable, and its policy depends on timing; use even, or proportional with speeds");
    balancing.kind = Kind::Proportional;
    for (const Device& device : devices) {
        const protocol::DeviceInfo& info = Internals::state(device).info;
        balancing.speeds.push_back(static_cast<double>(info.computeUnits) *
                                   (info.type == DeviceType::Gpu ? gpuWeight : 1));
    }
    return balancing;
}

std::shared_ptr<const protocol::Signature> signatureOf(const GridProgram& program, const std::string& kernel,
                                                       std::vector<protocol::DeviceId> devices,
                                                       engine::Engine& engine) {
    const engine::Engine::Builds builds = engine.build(program.source, kernel, devices);
    if (builds.signature)
        return builds.signature;

    const std::vector<plan::Member> members = engine.members();
    std::set<std::string> logs;
    std::string message;
    std::string losses;
    for (const protocol::DeviceId device : devices) {
        const plan::Member& member = members[device.value];
        if (!member.isPresent()) {
            losses += fmt::format("\n  {}: {}", member.info.label(), member.whyAbsent);
            continue;
        }
        const plan::ProgramBuild& build = builds.byDevice.at(device);
        if (build.error.empty()) {
            std::vector<std::string> names;
            for (const auto& signature : build.signatures) {
                if (!signature->name.starts_with("jcl_"))
                    names.push_back(signature->name);
            }
            throw ArgumentError(fmt::format("{} has no kernel '{}'; it has: {}{}", program.name, kernel,
                                            names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")),
                                            std::ranges::any_of(program.written, source::ElementFunctions::mayBeIn)
                                                ? ". A function that takes a jcl_object runs only as a reduction"
                                                : ""));
        }
        if (const std::string log = program.lines.translate(build.error); logs.insert(member.info.driver).second)
            message += fmt::format("{}{} does not build for {}:\n{}", message.empty() ? "" : "\n", program.name,
                                   member.info.label(), log);
    }
    if (message.empty())
        throw ConnectionError(fmt::format("no device can run kernel '{}'{}", kernel, losses));
    throw BuildError(message);
}

protocol::NdRange rangeOf(const JobState& job, const protocol::Signature& signature) {
    if (job.range.empty())
        throw ArgumentError("the job has no range");
    if (job.elementwise && (job.range.size() > 1 || !job.group.empty()))
        throw ArgumentError("a reduction has one dimension, and no group");
    protocol::NdRange range{.dimensions = job.range.size()};
    for (const auto& [name, extent] : {std::pair("group", &job.group), std::pair("offset", &job.offset)}) {
        if (!extent->empty() && extent->size() != range.dimensions)
            throw ArgumentError(
                fmt::format("the range has {} dimensions, but the {} has {}", range.dimensions, name, extent->size()));
    }
    std::ranges::copy(job.range, range.size.begin());
    std::ranges::copy(job.offset, range.offset.begin());
    range.group = signature.requiredGroup;
    if (!job.group.empty()) {
        range.group = {1, 1, 1};
        std::ranges::copy(job.group, range.group.begin());
        if (signature.requiredGroup[0] != 0 && range.group != signature.requiredGroup)
            throw ArgumentError(fmt::format("the kernel requires the group {}, not {}",
                                            fmt::join(signature.requiredGroup, "x"), fmt::join(job.group, "x")));
    }
    constexpr std::uint64_t most = std::uint64_t{1} << 62;
    std::uint64_t items = 1;
    for (std::size_t d = 0; d < range.size.size(); ++d) {
        if (range.offset[d] > most ||
            __builtin_mul_overflow(items, std::max<std::uint64_t>(range.size[d], 1), &items) || items > most)
            throw ArgumentError("the range or its offset is too large");
        if ((!job.group.empty() || range.hasGroup()) &&
            (range.group[d] == 0 || range.group[d] > 1 << 20 || range.size[d] % range.group[d] != 0))
            throw ArgumentError(
                fmt::format("the group {} does not divide the range {}, or is too large",
                            fmt::join(std::span(range.group).first(std::max(d + 1, job.range.size())), "x"),
                            fmt::join(job.range, "x")));
    }
    return range;
}

protocol::BufferAccess accessOf(const Internals::ArgumentState& argument, const Parameter& parameter,
                                const protocol::NdRange& range, const engine::Engine& engine) {
    Internals::BufferState& buffer = Internals::state(argument.buffer);
    checkElements(parameter, buffer.type);
    if (buffer.belongsElsewhere(engine))
        throw ArgumentError("its buffer belongs to another grid");
    const bool constant = parameter.space == Parameter::Space::Constant;
    const bool readOnly = buffer.isReadOnly();
    protocol::BufferAccess access{{}, buffer.bytes, argument.mode, argument.pattern};
    if (argument.kind == ArgumentKind::BareBuffer && constant)
        access.mode = protocol::AccessMode::In;
    if (access.writes() && (constant || readOnly))
        throw ArgumentError(constant ? "constant memory cannot be written; declare it as in"
                                     : "its buffer borrows const memory or a write-protected file, which cannot be "
                                       "written; declare it as in");
    access.pattern = checkPattern(access, buffer.type.size, range);
    if (access.mode == protocol::AccessMode::Overwrite && mayClaimTooMuch(access, range))
        access.mode = protocol::AccessMode::Out;
    if (access.pattern.stride != 0 && parameter.scalar != Scalar::Opaque && access.pattern.stride < parameter.size)
        throw ArgumentError(fmt::format("its slices count the buffer's elements, and one {} takes {} of them",
                                        parameter.typeName, parameter.size / buffer.type.size));
    return access;
}

protocol::CallArgument argumentOf(const std::optional<Argument>& given, const Parameter& parameter,
                                  const protocol::NdRange& range, const engine::Engine& engine) {
    if (!given)
        throw ArgumentError("it has not been set");
    const Internals::ArgumentState& argument = Internals::state(*given);
    const auto expect = [&](bool right, std::string_view wanted) {
        const std::string_view other = argument.kind == ArgumentKind::Local ? "local memory" : "a value";
        if (!right)
            throw ArgumentError(
                fmt::format("it takes {}, but was given {}", wanted, argument.isBuffer() ? "a buffer" : other));
    };
    switch (parameter.space) {
    case Parameter::Space::Value:
        expect(!argument.isBuffer() && argument.kind != ArgumentKind::Local, "a value");
        return {.value = valueFor(parameter, argument)};
    case Parameter::Space::Local:
        expect(argument.kind == ArgumentKind::Local, "local memory");
        return {.localBytes = argument.localBytes};
    case Parameter::Space::Image:
    case Parameter::Space::Sampler:
        throw ArgumentError("images, samplers and pipes are not supported");
    default:
        expect(argument.isBuffer(), "a buffer");
        if (argument.kind != ArgumentKind::Object)
            return {.access = accessOf(argument, parameter, range, engine)};
        if (parameter.space == Parameter::Space::Constant)
            throw ArgumentError("constant memory cannot be written, so it holds no reduction object");
        if (Internals::state(argument.buffer).belongsElsewhere(engine))
            throw ArgumentError("its buffer belongs to another grid");
        return {};
    }
}

/// `buffers` has a null for each argument that is not a buffer.
void checkCollisions(const KernelCall& call, const std::vector<Internals::BufferState*>& buffers) {
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        const protocol::BufferAccess& access = call.arguments[i].access;
        if (buffers[i] != nullptr && access.writes() && access.pattern.kind == protocol::AccessPattern::Kind::Whole &&
            access.merging() == nullptr)
            return; // the job runs unsplit
    }
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        const protocol::BufferAccess& access = call.arguments[i].access;
        if (access.pattern.reach)
            continue;
        if (access.pattern.table && partsCollide(access, access, call.range))
            throw ArgumentError(fmt::format("{}: its ranges overlap: two parts of the job would write the same element",
                                            labelOf(call, i)));
        for (std::size_t j = 0; j < i; ++j) {
            if (buffers[i] != nullptr && buffers[i] == buffers[j] &&
                partsCollide(access, call.arguments[j].access, call.range))
                throw ArgumentError(
                    fmt::format("{} and {} overlap in one buffer: one part of the job would touch what another writes",
                                labelOf(call, j), labelOf(call, i)));
        }
    }
}

/// Calls the functions of the `ranges` patterns. They are asked about whole groups, so this may fix the group size.
void addTables(const std::shared_ptr<KernelCall>& call, const JobState& job,
               const std::vector<Internals::BufferState*>& buffers, const Internals::GridState& grid) {
    protocol::NdRange& range = call->range;
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        protocol::AccessPattern& pattern = call->arguments[i].access.pattern;
        const std::optional<Argument>& argument = job.arguments[i];
        if (!argument || pattern.kind != protocol::AccessPattern::Kind::Ranges)
            continue;
        if (!range.hasGroup() && plan::needsExactGroup(*call))
            range.group = workOf(call, grid).range.group;
        bool written = false;
        for (std::size_t j = 0; j < buffers.size(); ++j)
            written = written || (buffers[j] == buffers[i] && call->arguments[j].access.writes());
        const std::uint64_t first = range.offset[range.cut()];
        const std::uint64_t size = buffers[i]->type.size;
        try {
            pattern.table = Internals::state(*argument).ranges->table({{first, first + range.steps()},
                                                                       RangeSource::segmentStepsOf(range),
                                                                       size,
                                                                       buffers[i]->bytes / size,
                                                                       pattern.clip,
                                                                       written});
        } catch (const ArgumentError& error) {
            throw ArgumentError(fmt::format("{}: {}", labelOf(*call, i), error.what()));
        }
    }
}

/// Checks the reduction objects, and replaces them with nulls in `buffers`.
void checkObjects(const KernelCall& call, const JobState& job, const GridProgram& program,
                  std::vector<Internals::BufferState*>& buffers, engine::Engine& engine) {
    const protocol::Reducing& reducing = call.reducing;
    const auto finishing = signatureOf(program, protocol::Reducing::finishKernel, call.devices, engine);
    if (const std::string& obstacle = call.signature->splitObstacle;
        !obstacle.empty() && !reducing.generated() && reducing.objects.size() > 1)
        throw ArgumentError("it can have only one reduction object, since " + obstacle);
    for (std::size_t k = 0; k < reducing.objects.size(); ++k) {
        const std::size_t i = reducing.objects[k].argument;
        try {
            if (std::ranges::count(buffers, buffers[i]) > 1)
                throw ArgumentError("its buffer is a reduction object, and another argument names it too");
            if (const std::optional<Argument>& argument = job.arguments[i])
                checkObject(Internals::state(*argument), call.signature->parameters[i], finishing->parameters[k + 1],
                            reducing.generated());
        } catch (const ArgumentError& error) {
            throw ArgumentError(fmt::format("{}: {}", labelOf(call, i), error.what()));
        }
        buffers[i] = nullptr;
    }
}

DeclarationError addArguments(const std::shared_ptr<KernelCall>& shared, const JobState& job,
                              const GridProgram& program, const Internals::GridState& grid,
                              const JobInference& inference, bool forShares) {
    KernelCall& call = *shared;
    const std::size_t added = call.reducing.generated() ? protocol::Reducing::addedParameters : 0;
    const auto parameters = std::span(call.signature->parameters).first(call.signature->parameters.size() - added);
    if (job.arguments.size() != parameters.size()) {
        std::vector<std::string> names;
        std::ranges::transform(parameters, std::back_inserter(names), &Parameter::name);
        throw ArgumentError(fmt::format(
            "it takes {} arguments ({}), but was given {}{}", names.size(), fmt::join(names, ", "),
            job.arguments.size(),
            job.arguments.size() < names.size() ? "; " + labelOf(call, job.arguments.size()) + " is missing" : ""));
    }
    std::vector<Internals::BufferState*> buffers;
    for (const std::optional<Argument>& argument : job.arguments) {
        const std::size_t i = buffers.size();
        try {
            call.arguments.push_back(argumentOf(argument, parameters[i], call.range, *grid.engine));
        } catch (const ArgumentError& error) {
            throw ArgumentError(fmt::format("{}: {}", labelOf(call, i), error.what()));
        }
        buffers.push_back(argument ? Internals::pointer(Internals::state(*argument).buffer).get() : nullptr);
    }
    call.arguments.resize(call.signature->parameters.size());
    const std::vector<Internals::BufferState*> withObjects = buffers;
    if (call.reduces())
        checkObjects(call, job, program, buffers, *grid.engine);
    addTables(shared, job, buffers, grid);
    for (std::size_t i = 0; i < buffers.size(); ++i) { // provisional ids, until the buffers are bound
        if (buffers[i] != nullptr)
            call.arguments[i].access.buffer.value = 1 + (std::ranges::find(buffers, buffers[i]) - buffers.begin());
    }
    DeclarationError declarationError = inference.applyTo(shared, forShares);
    checkCollisions(call, buffers);
    for (protocol::Reducing::Object& object : call.reducing.objects) {
        object.buffer = withObjects[object.argument]->bind(grid);
        if (const std::optional<Argument>& argument = job.arguments[object.argument])
            object.accumulates = Internals::state(*argument).accumulates;
    }
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        if (buffers[i] != nullptr)
            call.arguments[i].access.buffer = buffers[i]->bind(grid);
        if (call.range.items() == 0) // an empty range needs no data, only a device for its reduction objects
            call.arguments[i].access.bufferBytes = 0;
    }
    return declarationError;
}

} // namespace

std::string labelOf(const JobState& job) {
    return fmt::format("{} '{}'", job.elementwise ? "reduction" : "kernel", job.kernel.name());
}

std::string labelOf(const KernelCall& call, std::size_t index) {
    const Parameter& parameter = call.signature->parameters[index];
    return fmt::format("argument {} ({}{} {})", index, parameter.typeName,
                       parameter.space == Parameter::Space::Value ? "" : "*", parameter.name);
}

plan::Work workOf(const std::shared_ptr<const KernelCall>& call, const Internals::GridState& grid) {
    plan::GroupLimits limits{call->signature->maxGroupSize};
    for (const protocol::DeviceId id : call->devices)
        limits.include(Internals::state(grid.devices->current()->at(id.value)).info);
    return {call, limits};
}

CheckedJob checkJob(const JobState& job, const Internals::GridState& grid, bool forShares) {
    const std::lock_guard lock(job.checked.mutex);
    const DeviceRegistry::Version version = grid.devices->current();
    const std::vector<Device>& all = *version;
    if (!forShares && job.checked.result.call && job.checked.grid == grid.devices && job.checked.devices == all.size())
        return job.checked.result;

    const auto naming = [&](auto action) {
        try {
            return action();
        } catch (const ArgumentError& error) {
            throw ArgumentError(fmt::format("{}: {}", labelOf(job), error.what()));
        }
    };
    auto call = std::make_shared<KernelCall>();
    const std::vector<Device>& devices = job.devices ? *job.devices : all;
    call->devices = devicesOf(job, all, grid.devices->atFirst());
    call->anyDevice = !job.devices && !job.repeatable && job.balancing.speeds.empty();
    call->limitSeconds = job.limitSeconds;
    const std::shared_ptr<GridProgram> own = grid.programs->find(job.kernel.program(), grid);
    const Runnable runnable = naming([&] { return runnableOf(job, own, devices, grid); });
    call->source = runnable.program->source;
    call->reducing = runnable.reducing;
    const JobInference inference(job, *own, grid);
    call->signature = signatureOf(*runnable.program, runnable.kernel, call->devices, *grid.engine);
    DeclarationError declarationError = naming([&] {
        call->balancing = balancingOf(job, devices);
        call->range = rangeOf(job, *call->signature);
        return addArguments(call, job, *runnable.program, grid, inference, forShares);
    });
    const std::shared_ptr<const source::LineMap> lines(runnable.program, &runnable.program->lines); // owns the program
    CheckedJob checked{call, lines, std::move(declarationError)};
    if (forShares)
        return checked;
    job.checked.grid = grid.devices;
    job.checked.devices = all.size();
    return job.checked.result = std::move(checked);
}

} // namespace jcl::detail
