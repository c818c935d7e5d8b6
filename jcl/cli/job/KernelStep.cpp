#include <jcl/cli/job/KernelStep.h>

#include <jcl/Reduction.h>

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace jcl::cli {
namespace {

bool isRepeatable(const Node& node) {
    const Node* repeatable = node.find("repeatable");
    return repeatable && repeatable->boolean();
}

Job kernelJob(const Node& node, const Program& program) {
    if (const Node* repeatable = node.find("repeatable"))
        repeatable->fail(R"(is for a "reduction" step; a kernel decides its own order)");
    node.allowOnly({"kernel", "range", "group", "offset", "args", "timeLimit", "every"});
    return Job(program.kernel(node.at("kernel").text()));
}

Job reductionJob(const Node& node, const Program& program) {
    if (const Node* group = node.find("group"))
        group->fail("a reduction has no work-groups of its own; JCL chooses them for each device");
    node.allowOnly({"reduction", "range", "offset", "args", "repeatable", "timeLimit", "every"});
    for (const Node* sizes : {node.find("range"), node.find("offset")})
        if (sizes && sizes->kind() == Node::Kind::List && sizes->items().size() != 1)
            sizes->fail(
                fmt::format("a reduction has one dimension, so expected one size, not {}", sizes->items().size()));
    return Reduction(program, node.at("reduction").text()).repeatable(isRepeatable(node));
}

} // namespace

KernelStep::KernelStep(const Node& node, Workspace& workspace, const Program& program, const Policy& policy)
    : Step(node), _workspace(workspace) {
    _baseJob = (node.find("reduction") ? reductionJob(node, program) : kernelJob(node, program)).balance(policy);
    if (const Node* limit = node.find("timeLimit"))
        limit->attempt([&] { _baseJob.timeLimit(std::chrono::duration<double>(workspace.number(*limit).toDouble())); });
    std::size_t uses = workspace.roundUses();
    setSizes(_baseJob);
    _sizesVary = workspace.roundUses() != uses;
    if (const Node* arguments = node.find("args")) {
        for (const Node& argument : arguments->items()) {
            uses = workspace.roundUses();
            _arguments.push_back(readArgument(argument, workspace));
            if (workspace.roundUses() != uses)
                _varyingArguments.push_back(_arguments.size() - 1);
        }
    }
}

void KernelStep::prepare() {
    constexpr std::size_t mostJobs = 64; // swaps can arrange the buffers in very many ways
    auto found = std::ranges::find_if(_jobs, [&](const Job& job) { return hasCurrentBuffers(job); });
    if (found == _jobs.end()) {
        if (_jobs.size() == mostJobs)
            _jobs.pop_back();
        found = _jobs.insert(_jobs.end(), _baseJob);
        for (std::size_t i = 0; i < _arguments.size(); ++i)
            setArgument(*found, i, _arguments[i]);
    }
    _job = &*found;
    if (_sizesVary)
        setSizes(*_job);
    for (const std::size_t i : _varyingArguments)
        setArgument(*_job, i, readArgument(argumentNode(i), _workspace));
}

void KernelStep::validate(const Grid& grid) const {
    // With even shares nothing is timed, so this only builds the program and checks the job against its kernel. A
    // repeatable step is never timed, and keeps its own policy so that an unsuitable one is reported now.
    const Job job = isRepeatable(node()) ? *_job : Job(*_job).balance(even());
    std::ignore = node().attempt([&] { return grid.shares(job); });
}

bool KernelStep::check(const Grid& grid) const {
    node().attempt([&] {
        try {
            _job->check(grid);
        } catch (const CheckError& error) {
            argumentNode(error.argument())
                .fail(fmt::format("the check failed at {}[{}]: {}", _arguments.at(error.argument()).buffer->name,
                                  error.element(), error.what()));
        }
    });
    return true;
}

std::optional<Future> KernelStep::start(const Grid& grid) {
    return node().attempt([&] { return grid.submit(*_job); });
}

void KernelStep::setSizes(Job& job) {
    const auto set = [&](const Node* given, std::size_t least, Job& (Job::*setter)(std::span<const std::size_t>)) {
        if (given == nullptr)
            return;
        const std::vector<std::size_t> sizes = _workspace.sizes(*given, least);
        given->attempt([&] { (job.*setter)(sizes); });
    };
    set(&node().at("range"), 0, &Job::range);
    set(node().find("group"), 1, &Job::group);
    set(node().find("offset"), 0, &Job::offset);
}

void KernelStep::setArgument(Job& job, std::size_t index, const StepArgument& argument) const {
    job.arg(index, argumentNode(index).attempt(argument.bind));
}

const Node& KernelStep::argumentNode(std::size_t index) const {
    return node().at("args").items().at(index);
}

bool KernelStep::hasCurrentBuffers(const Job& job) const {
    for (std::size_t i = 0; i < _arguments.size(); ++i)
        if (_arguments[i].buffer && job.buffer(i) != _arguments[i].buffer->buffer)
            return false;
    return true;
}

} // namespace jcl::cli
