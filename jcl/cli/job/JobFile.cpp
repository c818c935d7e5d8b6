#include <jcl/cli/job/JobFile.h>

#include <jcl/cli/job/Arguments.h>

#include <fmt/core.h>

#include <filesystem>

namespace jcl::cli {
namespace {

namespace fs = std::filesystem;

/// Changes the working folder while it lives.
class WorkingFolder {
public:
    explicit WorkingFolder(const fs::path& folder) { fs::current_path(folder); }
    WorkingFolder(const WorkingFolder&) = delete;
    WorkingFolder& operator=(const WorkingFolder&) = delete;
    ~WorkingFolder() {
        std::error_code gone;
        fs::current_path(_previous, gone);
    }

private:
    fs::path _previous = fs::current_path();
};

Node readRoot(const std::string& path) {
    Node root = Node::read(path);
    // A later version may have other keys, so its number is the better error.
    const Node* version = root.find("version");
    if (version && version->kind() != Node::Kind::Number)
        version->fail("expected the number 1");
    if (version && version->expression() != "1")
        version->fail(fmt::format("this jcl reads job files of version 1, not {}", version->expression()));
    root.allowOnly({"version", "description", "parameters", "program", "buffers", "steps", "repeat"});
    if (!version)
        root.fail(R"(the key "version" is missing; add "version": 1)");
    return root;
}

Program readProgram(const Node& node, Workspace& workspace, const fs::path& folder) {
    node.allowOnly({"file", "options", "defines"});
    const Node* given = node.find("options");
    std::string options = given ? given->text() : "";
    if (const Node* defines = node.find("defines")) {
        for (const Node& macro : defines->members()) {
            if (!isIdentifier(macro.key()))
                macro.fail("that is no name for a macro");
            options += fmt::format(" -D{}={}", macro.key(), workspace.number(macro).text());
        }
    }
    const std::string file = fs::absolute(workspace.path(node.at("file")));
    const WorkingFolder forIncludeFolders(folder);
    return node.attempt([&] { return Program::fromFile(file, options); });
}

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

Job readStep(const Node& node, Workspace& workspace, const Program& program) {
    node.allowOnly({"kernel", "range", "group", "offset", "args"});
    Job job(program.kernel(node.at("kernel").text()));
    withSizes(node.at("range"), workspace, 0, [&](auto... sizes) { job.range(sizes...); });
    if (const Node* group = node.find("group"))
        withSizes(*group, workspace, 1, [&](auto... sizes) { job.group(sizes...); });
    if (const Node* offset = node.find("offset"))
        withSizes(*offset, workspace, 0, [&](auto... sizes) { job.offset(sizes...); });
    if (const Node* arguments = node.find("args"))
        for (std::size_t i = 0; i < arguments->items().size(); ++i)
            job.arg(i, readArgument(arguments->items()[i], workspace));
    return job;
}

} // namespace

JobFile::JobFile(const std::string& path, const Overrides& overrides)
    : _root(readRoot(path)), _workspace(_root, fs::path(path).parent_path(), overrides) {
    const Program program = readProgram(_root.at("program"), _workspace, fs::absolute(path).parent_path());
    const Node& steps = _root.at("steps");
    if (steps.items().empty())
        steps.fail("needs at least one step");
    for (const Node& step : steps.items())
        _steps.push_back({step.attempt([&] { return readStep(step, _workspace, program); }), &step});
    if (const Node* repeat = _root.find("repeat"))
        _repeat = _workspace.size(*repeat, 1);
}

} // namespace jcl::cli
