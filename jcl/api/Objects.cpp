#include <jcl/api/Objects.h>

#include <jcl/api/BufferState.h>
#include <jcl/api/Values.h>
#include <jcl/source/Generator.h>

#include <fmt/core.h>

namespace jcl::detail {
namespace {

using Kind = Internals::ArgumentState::Kind;

bool isIndexed(const Internals::ArgumentState& argument) {
    return argument.function.empty() && (argument.op == Operator::ArgMin || argument.op == Operator::ArgMax);
}

bool sumsDoubles(const Internals::ArgumentState& argument) {
    return argument.function.empty() && argument.op == Operator::Sum &&
           Internals::state(argument.buffer).type.scalar == Scalar::Double;
}

source::ObjectSpec specOf(std::size_t index, const Internals::ArgumentState& argument, bool generated) {
    constexpr std::uint64_t mostBytes = std::uint64_t{1} << 40;
    const Internals::BufferState& buffer = Internals::state(argument.buffer);
    const std::uint64_t slotBytes = argument.function.empty() ? buffer.type.size : argument.value.size();
    if (buffer.bytes == 0 || buffer.bytes > mostBytes)
        throw ArgumentError(fmt::format("a reduction object cannot have {} bytes", buffer.bytes));
    if (buffer.bytes % slotBytes != 0)
        throw ArgumentError(fmt::format("its {} bytes are no whole number of slots as large as the identity, {} bytes",
                                        buffer.bytes, slotBytes));
    if (isIndexed(argument) && !generated)
        throw ArgumentError("ArgMin and ArgMax are only for a Reduction; give a kernel a struct and a function for it");
    if (isIndexed(argument) && buffer.type.scalar != Scalar::Int64 && buffer.type.scalar != Scalar::UInt64)
        throw ArgumentError(fmt::format("ArgMin and ArgMax give indices, in a buffer of long or ulong, not of {}",
                                        nameOf(buffer.type)));
    if (argument.function.empty() && (buffer.type.scalar == Scalar::Opaque || buffer.type.scalar == Scalar::Half))
        throw ArgumentError(
            fmt::format("JCL's operators combine integers, float and double, not {}; give a function and its identity",
                        nameOf(buffer.type)));
    return {index,       buffer.type.scalar, slotBytes,     buffer.bytes / slotBytes,
            argument.op, argument.function,  argument.value};
}

source::ReductionSpec specOf(const Internals::JobState& job, const std::vector<Device>& devices) {
    source::ReductionSpec spec{job.elementwise ? job.kernel.name() : "", {}, {}, job.repeatable};
    for (std::size_t i = 0; i < job.arguments.size(); ++i) {
        const std::optional<Argument>& argument = job.arguments[i];
        try {
            if (argument && Internals::state(*argument).kind == Kind::Object)
                spec.objects.push_back(specOf(i, Internals::state(*argument), job.elementwise));
        } catch (const ArgumentError& error) {
            throw ArgumentError(fmt::format("argument {}: {}", i, error.what()));
        }
    }
    for (const Device& device : job.elementwise ? devices : std::vector<Device>()) {
        const protocol::DeviceInfo& info = Internals::state(device).info;
        spec.doubles = spec.doubles && info.doubles;
        if (info.type != DeviceType::Cpu) {
            spec.longAtomics = spec.longAtomics && info.longAtomics;
            spec.localBytes = std::min(spec.localBytes, info.localMemoryBytes);
        }
    }
    return spec;
}

/// The function's needs, from the first reading that has such a function.
source::FunctionNeeds needsIn(std::span<const std::string> texts, const std::string& function) {
    for (; texts.size() > 1; texts = texts.subspan(1)) {
        try {
            return source::needsOf(texts.front(), function);
        } catch (const ArgumentError&) {
            continue;
        }
    }
    return source::needsOf(texts.front(), function);
}

const source::FunctionNeeds& needsOf(const Internals::JobState& job, GridProgram& program) {
    const std::string& function = job.kernel.name();
    if (!program.needs.contains(function))
        program.needs.emplace(function, needsIn(program.written, function));
    const source::FunctionNeeds& needs = program.needs.at(function);
    const std::uint64_t end =
        (job.offset.empty() ? 0 : job.offset.front()) + (job.range.empty() ? 0 : job.range.front());
    if (end > 0 && end - 1 > needs.mostIndex)
        throw ArgumentError(fmt::format("its first parameter cannot hold the index {}; make it a size_t", end - 1));
    return needs;
}

/// The sizes of the `jcl_cached` buffers. A work-group copies all of such a buffer, so it must be declared whole.
std::vector<std::uint64_t> cachedBytesOf(const Internals::JobState& job, const source::FunctionNeeds& needs) {
    std::vector<std::uint64_t> sizes;
    for (const std::size_t i : needs.cachedArguments) {
        const std::optional<Argument> given = i < job.arguments.size() ? job.arguments[i] : std::nullopt;
        const Internals::ArgumentState* argument = given ? &Internals::state(*given) : nullptr;
        if (argument == nullptr || argument->kind != Kind::Buffer || argument->mode != protocol::AccessMode::In ||
            argument->pattern.kind != protocol::AccessPattern::Kind::Whole)
            throw ArgumentError(
                fmt::format("argument {}: a jcl_cached parameter takes in(buffer), with no pattern", i));
        sizes.push_back(Internals::state(argument->buffer).bytes);
    }
    return sizes;
}

} // namespace

Runnable runnableOf(const Internals::JobState& job, const std::shared_ptr<GridProgram>& own,
                    const std::vector<Device>& devices, const Internals::GridState& grid) {
    constexpr std::size_t mostKept = 64;
    source::ReductionSpec spec = specOf(job, devices);
    if (spec.objects.empty() && job.elementwise)
        throw ArgumentError("none of its arguments is made by reduce");
    if (spec.objects.empty() || own->written.empty()) // the build then reports why preprocessing failed
        return {own, job.kernel.name()};

    const std::lock_guard lock(own->mutex);
    if (job.elementwise) {
        const source::FunctionNeeds& needs = needsOf(job, *own);
        spec.cachedBytes = cachedBytesOf(job, needs);
        for (source::ObjectSpec& object : spec.objects)
            object.widens = sumsDoubles(Internals::state(*job.arguments[object.argument])) &&
                            std::ranges::count(needs.floatObjects, object.argument) != 0;
    }
    const source::RowPlan plan(spec);
    auto found = own->generated.find(spec);
    if (found == own->generated.end()) {
        if (own->generated.size() >= mostKept)
            own->generated.clear();
        found =
            own->generated.emplace(spec, grid.programs->generate(job.kernel.program(), *own, spec, plan, grid)).first;
    }
    return {found->second, job.elementwise ? source::kernelFor(spec.function) : job.kernel.name(), plan.reducing};
}

void checkObject(const Internals::ArgumentState& argument, const protocol::Parameter& parameter,
                 const protocol::Parameter& result, bool generated) {
    const Internals::BufferState& buffer = Internals::state(argument.buffer);
    buffer.requireWritable();
    const bool number = parameter.scalar != Scalar::Opaque && parameter.components == 1;
    if (isIndexed(argument)) {
        if (!number)
            throw ArgumentError("ArgMin and ArgMax compare single numbers");
        return;
    }
    if (generated && number && parameter.scalar == Scalar::Float && sumsDoubles(argument))
        return;
    checkElements(parameter, buffer.type);
    if (!argument.function.empty()) {
        if (result.size != 0 && result.size != argument.value.size())
            throw ArgumentError(fmt::format("'{}' combines values of {} bytes, and the identity has {}",
                                            argument.function, result.size, argument.value.size()));
        checkElements(result, buffer.type);
        if (generated && !result.takesSameAs(parameter))
            throw ArgumentError(fmt::format("'{}' combines values of another type", argument.function));
    } else if (generated && !number) {
        throw ArgumentError("JCL's operators combine single numbers; give each a slot, or give a function");
    } else if (argument.op >= Operator::Min && parameter.scalar != Scalar::Opaque &&
               parameter.scalar != buffer.type.scalar) {
        throw ArgumentError(fmt::format("its buffer holds {}, whose order is another", nameOf(buffer.type)));
    }
}

} // namespace jcl::detail
