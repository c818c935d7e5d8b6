#include <jcl/api/JobInference.h>
#include <jcl/plan/geometry/Footprint.h>

#include <jcl/access/Analysis.h>
#include <jcl/api/Analyze.h>
#include <jcl/api/BufferState.h>
#include <jcl/api/JobCall.h>

#include <fmt/format.h>

namespace jcl::detail {

JobInference::JobInference(const Internals::JobState& job, GridProgram& program, const Internals::GridState& grid)
    : _job(job), _grid(grid) {
    using Kind = Internals::ArgumentState::Kind;
    bool hasBuffers = false;
    for (std::size_t i = 0; i < job.arguments.size(); ++i) {
        if (!job.arguments[i])
            continue;
        const Internals::ArgumentState& argument = Internals::state(*job.arguments[i]);
        hasBuffers = hasBuffers || argument.isBuffer();
        if (argument.kind == Kind::BareBuffer)
            _bare.push_back(i);
        const bool isSliced =
            argument.kind == Kind::Buffer && argument.pattern.kind != protocol::AccessPattern::Kind::Whole;
        _declaresSlices = _declaresSlices || isSliced;
        _declares =
            _declares || isSliced || (argument.kind == Kind::Buffer && argument.mode == protocol::AccessMode::In);
    }
    if (grid.inferenceCache.empty() || !hasBuffers)
        return;
    const std::lock_guard lock(program.mutex);
    if (!program.analysis.valid())
        program.analysis =
            std::async(std::launch::async, [known = Internals::state(job.kernel.program()).analysis,
                                            texts = program.written, options = program.source->units.front().options,
                                            lines = program.lines, cache = grid.inferenceCache] {
                return known ? known : analysisOf(texts, options, lines, cache, true);
            });
    _analysis = program.analysis;
}

DeclarationError JobInference::applyTo(const std::shared_ptr<protocol::KernelCall>& call, bool forShares) const {
    if (!_analysis.valid() || call->range.items() == 0)
        return {};
    const access::Analysis& analysis = *_analysis.get();
    const std::string& kernel = _job.kernel.name();
    checkObjects(*call);
    if (!_bare.empty() && !call->range.hasGroup() && !_job.elementwise && analysis.observesGroup(kernel))
        call->range.group = workOf(call, _grid).range.group;
    // Slices, chunk sizes and shares count in the last dimension.
    const bool isFree = !_bare.empty() && !_declaresSlices && call->balancing.chunkSteps == 0 && !forShares;
    const auto inference =
        isFree ? analysis.cutAndInfer(kernel, *call)
               : analysis.infer(kernel, *call, _bare.empty() ? access::Analysis::manyInferences : UINT64_MAX);
    if (!inference) {
        call->whyUnknown = _bare.empty() ? "" : analysis.whyUnknown(kernel);
        return {};
    }
    if (const auto& overrun = inference->overrun()) {
        if (_job.isOpenMpLoop)
            return {overrun->culprit + " outside what is mapped"};
        refuse(*call, *overrun);
    }
    for (const std::size_t i : _bare)
        inference->declare(*call, i);
    if (!_bare.empty() && call->devices.size() > 1 && plan::splitObstacle(*call).empty())
        call->indirection = analysis.indirectionOf(kernel, inference);
    const auto excess = _declares ? inference->excessOf(*call) : std::nullopt;
    if (!excess)
        return {};
    const std::size_t element = excess->byte / bufferOf(excess->argument).type.size;
    return {fmt::format("{}: {}: its declaration is too small: for the {} {}, {} at element {}", labelOf(_job),
                        labelOf(*call, excess->argument),
                        call->range.hasGroup() ? "group that begins with the id" : "id",
                        excess->step + call->range.offset[call->range.cut()], excess->culprit, element),
            excess->argument, element};
}

void JobInference::checkObjects(const protocol::KernelCall& call) const {
    for (const protocol::Reducing::Object& object : call.reducing.objects) {
        if (const std::string place = _analysis.get()->resultUseOf(_job.kernel.name(), object.argument); !place.empty())
            throw ArgumentError(fmt::format(
                "{}: its value is used, so it can be no reduction object: what {} writes depends on what an atomic on "
                "it returns, and each device would count in a copy of its own. Pass it as inOut, which keeps the job "
                "unsplit",
                labelOf(call, object.argument), place));
    }
}

void JobInference::refuse(const protocol::KernelCall& call, const access::Inference::Overrun& overrun) const {
    if (const std::uint64_t bytes = call.arguments[overrun.argument].localBytes; bytes > 0)
        throw ArgumentError(fmt::format("{}: it is given {} bytes of local memory, but {} at byte {}",
                                        labelOf(call, overrun.argument), bytes, overrun.culprit, overrun.byte));
    const Internals::BufferState& buffer = bufferOf(overrun.argument);
    const access::Int element = access::floorDivide(overrun.byte, buffer.type.size);
    throw ArgumentError(fmt::format(
        "{}: its buffer has {} elements, but with the range {}, {} at element {}, {}{}",
        labelOf(call, overrun.argument), buffer.bytes / buffer.type.size, fmt::join(_job.range, "x"), overrun.culprit,
        element, element < 0 ? "before its start" : fmt::format("which needs {}", element + 1), betterRangeFor(call)));
}

/// Suggests the reversed range, if that fits. An array's shape lists x last, and is easily mistaken for the range.
std::string JobInference::betterRangeFor(protocol::KernelCall call) const {
    protocol::NdRange& range = call.range;
    const auto sizes = std::span(range.size).first(range.dimensions);
    std::ranges::reverse(sizes);
    if (range.hasGroup() &&
        !std::ranges::equal(range.size, range.group, [](auto all, auto one) { return all % one == 0; }))
        std::ranges::reverse(std::span(range.group).first(range.dimensions));
    const auto inference = _analysis.get()->infer(_job.kernel.name(), call);
    if (!inference || inference->overrun())
        return {};
    return fmt::format(". The range {} would fit: a range has x first, and an array's shape has it last",
                       fmt::join(sizes, "x"));
}

const Internals::BufferState& JobInference::bufferOf(std::size_t argument) const {
    return Internals::state(Internals::state(*_job.arguments[argument]).buffer);
}

} // namespace jcl::detail
