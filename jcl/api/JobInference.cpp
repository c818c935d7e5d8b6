#include <jcl/api/JobInference.h>

#include <jcl/access/Analysis.h>
#include <jcl/api/Analyst.h>
#include <jcl/api/JobCall.h>

#include <fmt/core.h>

namespace jcl::detail {

JobInference::JobInference(const Access::JobState& job, GridProgram& program, const Access::GridState& grid)
    : _job(job), _grid(grid) {
    using Kind = Access::ArgumentState::Kind;
    for (std::size_t i = 0; i < job.arguments.size(); ++i) {
        if (!job.arguments[i])
            continue;
        const Access::ArgumentState& argument = Access::state(*job.arguments[i]);
        if (argument.kind == Kind::BareBuffer)
            _bare.push_back(i);
        _declares = _declares ||
                    (argument.kind == Kind::Buffer && (argument.mode == protocol::AccessMode::In ||
                                                       argument.pattern.kind != protocol::AccessPattern::Kind::Whole));
    }
    if (grid.inferenceCache.empty() || (_bare.empty() && !_declares))
        return;
    const std::lock_guard lock(program.mutex);
    if (!program.analysis.valid())
        program.analysis =
            std::async(std::launch::async, [known = Access::state(job.kernel.program()).analysis,
                                            texts = program.written, options = program.source->units.front().options,
                                            lines = program.lines, cache = grid.inferenceCache] {
                return known ? known : analysisOf(texts, options, lines, cache);
            });
    _analysis = program.analysis;
}

Refutation JobInference::applyTo(const std::shared_ptr<protocol::KernelCall>& call) const {
    if (!_analysis.valid() || call->range.items() == 0)
        return {};
    const access::Analysis& analysis = *_analysis.get();
    const std::string& kernel = _job.kernel.name();
    if (!_bare.empty() && !call->range.hasGroup() && !_job.elementwise && analysis.observesGroup(kernel))
        call->range.group = workOf(call, _grid).range.group;
    const auto inference = analysis.infer(kernel, *call, _bare.empty());
    if (!inference) {
        call->doubt = _bare.empty() ? "" : analysis.doubtOf(kernel);
        return {};
    }
    if (const std::string stray = _job.staysInside ? inference->stray() : ""; !stray.empty())
        return {stray + " outside what is mapped"};
    for (const std::size_t i : _bare)
        inference->declare(*call, i);
    const auto excess = _declares ? inference->excessOf(*call) : std::nullopt;
    if (!excess)
        return {};
    const std::size_t element =
        excess->byte / Access::state(*_job.arguments[excess->argument]).buffer.elementType().size;
    return {fmt::format("{}: {}: its declaration is too small: for the {} {}, {} at element {}", labelOf(_job),
                        labelOf(*call, excess->argument),
                        call->range.hasGroup() ? "group that begins with the id" : "id",
                        excess->step + call->range.offset[call->range.last()], excess->culprit, element),
            excess->argument, element};
}

} // namespace jcl::detail
