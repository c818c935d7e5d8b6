#include <jcl/cli/job/KernelStep.h>

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace jcl::cli {
namespace {

/// Calls `set` with the one to three sizes in `node`.
template <class Set> void withSizes(const Node& node, Workspace& workspace, std::size_t least, const Set& set) {
    const std::vector<std::size_t> sizes = workspace.sizes(node, least);
    node.attempt([&] {
        if (sizes.size() == 1)
            set(sizes[0]);
        else if (sizes.size() == 2)
            set(sizes[0], sizes[1]);
        else if (sizes.size() == 3)
            set(sizes[0], sizes[1], sizes[2]);
        else
            node.fail(fmt::format("expected one to three sizes, not {}", sizes.size()));
    });
}

} // namespace

KernelStep::KernelStep(const Node& node, Workspace& workspace, const Program& program, const Policy& policy)
    : Step(node), _workspace(workspace) {
    node.allowOnly({"kernel", "range", "group", "offset", "args", "every"});
    _bare = Job(program.kernel(node.at("kernel").text())).balance(policy);
    std::size_t uses = workspace.roundUses();
    setSizes(_bare);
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
    constexpr std::size_t mostJobs = 64; // many swaps can take very long to come round
    auto found = std::ranges::find_if(_jobs, [&](const Job& job) { return hasPresentBuffers(job); });
    if (found == _jobs.end()) {
        if (_jobs.size() == mostJobs)
            _jobs.pop_back();
        found = _jobs.insert(_jobs.end(), _bare);
        for (std::size_t i = 0; i < _arguments.size(); ++i)
            found->arg(i, _arguments[i].bind());
    }
    _job = &*found;
    if (_sizesVary)
        setSizes(*_job);
    for (const std::size_t i : _varyingArguments)
        _job->arg(i, readArgument(node().at("args").items()[i], _workspace).bind());
}

void KernelStep::validate(const Grid& grid) const {
    // Even shares need no measuring, so this only builds the program and holds the job against it.
    std::ignore = node().attempt([&] { return grid.shares(Job(*_job).balance(even())); });
}

bool KernelStep::check(const Grid& grid) const {
    node().attempt([&] {
        try {
            _job->check(grid);
        } catch (const CheckError& error) {
            node()
                .at("args")
                .items()
                .at(error.argument())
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
    withSizes(node().at("range"), _workspace, 0, [&](auto... sizes) { job.range(sizes...); });
    if (const Node* group = node().find("group"))
        withSizes(*group, _workspace, 1, [&](auto... sizes) { job.group(sizes...); });
    if (const Node* offset = node().find("offset"))
        withSizes(*offset, _workspace, 0, [&](auto... sizes) { job.offset(sizes...); });
}

bool KernelStep::hasPresentBuffers(const Job& job) const {
    for (std::size_t i = 0; i < _arguments.size(); ++i)
        if (_arguments[i].buffer && job.buffer(i) != _arguments[i].buffer->buffer)
            return false;
    return true;
}

} // namespace jcl::cli
