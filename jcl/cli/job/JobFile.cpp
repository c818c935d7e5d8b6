#include <jcl/cli/job/JobFile.h>

#include <jcl/cli/job/DataSteps.h>
#include <jcl/cli/job/KernelStep.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

namespace jcl::cli {
namespace {

namespace fs = std::filesystem;

Program readProgram(const Node& node, Workspace& workspace, const fs::path& folder) {
    node.allowOnly({"file", "options", "defines"});
    const Node* given = node.find("options");
    std::string options = given ? given->text() : "";
    if (const Node* defines = node.find("defines")) {
        for (const Node& macro : defines->members()) {
            if (!isIdentifier(macro.key()))
                macro.fail("that is no name for a macro");
            options += fmt::format(" -D{}={}", macro.key(), workspace.number(macro).literal());
        }
    }
    const std::string file = fs::absolute(workspace.path(node.at("file")));

    return node.attempt([&] { return Program::fromFile(file, options, folder); });
}

std::size_t readRepeat(const Node& root, Workspace& workspace) {
    const Node* repeat = root.find("repeat");
    if (const Node* until = root.find("until"); until && !repeat)
        until->fail(R"(needs "repeat" beside it, as the most rounds to run)");
    return repeat ? workspace.size(*repeat, 1) : 1;
}

std::unique_ptr<Step> readStep(const Node& node, Workspace& workspace, const Program& program, const Policy& policy) {
    constexpr std::array kinds{"kernel", "reduction", "fill", "copy", "swap"};
    const auto given = std::ranges::count_if(kinds, [&](const char* kind) { return node.find(kind) != nullptr; });
    if (given == 0) // report a misspelt key rather than a missing one
        node.allowOnly({"kernel", "reduction", "fill", "copy", "swap", "range", "group", "offset", "args", "repeatable",
                        "value", "count", "to", "toOffset", "timeLimit", "every"});
    if (given != 1)
        node.fail(R"(needs exactly one of "kernel", "reduction", "fill", "copy" and "swap")");
    if (node.find("kernel") || node.find("reduction"))
        return std::make_unique<KernelStep>(node, workspace, program, policy);
    if (node.find("fill"))
        return std::make_unique<FillStep>(node, workspace);
    if (node.find("copy"))
        return std::make_unique<CopyStep>(node, workspace);
    return std::make_unique<SwapStep>(node, workspace);
}

} // namespace

Node JobFile::readRoot(const std::string& path) {
    Node root = Node::read(path);
    // Checked before the keys, since a later version may have keys that this one does not know.
    const Node* version = root.find("version");
    if (version && version->kind() != Node::Kind::Number)
        version->fail("expected the number 1");
    if (version && !version->isNumber(1))
        version->fail(fmt::format("this jcl reads job files of version 1, not {}", version->expression()));
    root.allowOnly(
        {"version", "description", "parameters", "program", "buffers", "setup", "steps", "finish", "repeat", "until"});
    if (!version)
        root.fail(R"(the key "version" is missing; add "version": 1)");
    return root;
}

JobFile::JobFile(const std::string& path, const Overrides& overrides) try
    : _root(readRoot(path)), _workspace(_root, fs::path(path).parent_path(), overrides),
      _repeat(readRepeat(_root, _workspace)), _outputs(_workspace, _repeat) {
    _program = readProgram(_root.at("program"), _workspace, fs::absolute(path).parent_path());
    if (const Node& steps = _root.at("steps"); steps.items().empty())
        steps.fail("needs at least one step");
    if (const Node* until = _root.find("until"))
        _until.emplace(*until, _workspace);
    _setup = readSteps("setup", overrides.balance);
    _steps = readSteps("steps", overrides.balance);
    _finish = readSteps("finish", overrides.balance);
    dryRun([](Step& /*step*/) {});
} catch (const fs::filesystem_error& error) {
    throw JobFileError(fmt::format("{}: {}", path, error.what()));
}

void JobFile::dryRun(const std::function<void(Step&)>& action) {
    const auto prepareIn = [&](std::optional<std::size_t> round, Step& step) {
        during(round, [&] {
            step.prepare();
            action(step);
        });
    };
    for (const Entry& entry : _setup)
        prepareIn({}, *entry.step);
    for (const Entry& entry : _steps) {
        const std::size_t runs = _repeat / entry.every;
        for (const std::size_t run : std::set<std::size_t>{1, 2, runs})
            if (run >= 1 && run <= runs)
                prepareIn(run * entry.every - 1, *entry.step);
    }
    for (const Entry& entry : _finish)
        prepareIn({}, *entry.step);
}

JobFile::Steps JobFile::readSteps(std::string_view key, const Policy& policy) {
    Steps steps;
    const Node* list = _root.find(key);
    if (!list)
        return steps;
    for (const Node& node : list->items()) {
        const Node* given = node.find("every");
        if (given && key != "steps")
            given->fail(fmt::format(R"("{}" runs once, so its steps have no "every")", key));
        const std::size_t every = given ? _workspace.size(*given, 1) : 1;
        _workspace.setRound(key == "steps" ? std::optional(every - 1) : std::nullopt);
        steps.push_back({node.attempt([&] { return readStep(node, _workspace, _program, policy); }), every});
        _workspace.setRound({});
    }
    return steps;
}

} // namespace jcl::cli
