#include <jcl/source/Cpp.h>

#include <jcl/Error.h>
#include <jcl/protocol/ProgramSource.h>
#include <jcl/source/Options.h>
#include <jcl/source/Tokens.h>
#include <jcl/system/ChildProcess.h>
#include <jcl/system/PrivateFolder.h>
#include <transport/Ranks.h>

#include <Poco/String.h>
#include <fmt/core.h>

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <sstream>

namespace jcl::source {
namespace {

/// Precedes a name in `#line`. It makes all of JCL's file names absolute, which tells them from other strings.
constexpr std::string_view linePrefix = "/<line>/";

using Arguments = std::vector<std::string>;

/// No dialect of GCC matches Clang's OpenCL C. Like Clang, strict C99 keeps the comma of an empty `, ##__VA_ARGS__` and
/// has no raw strings, but it lacks `__VA_OPT__` and `#elifdef`.
bool needsGnuDialect(const SourceFiles& sources) {
    const auto needs = [](const std::string& text) {
        return std::ranges::any_of(std::array{"__VA_OPT__", "elifdef", "elifndef"},
                                   [&](const char* word) { return text.find(word) != std::string::npos; });
    };
    return needs(sources.text) || needs(sources.options) ||
           std::ranges::any_of(sources.files, [&](const auto& file) { return needs(file.second); });
}

Arguments commandFor(const SourceFiles& sources, const std::string& root) {
    const Options options(sources.options);
    const char* const dialect = needsGnuDialect(sources) ? "-std=gnu99" : "-std=c99";
    Arguments command{JCL_CPP,
                      options.isCxx() ? "-xc++" : "-xc",
                      options.isCxx() ? "-std=gnu++17" : dialect,
                      "-trigraphs",
                      "-undef",
                      "-nostdinc",
                      "-fmax-errors=8",
                      "-ftrack-macro-expansion=0",
                      "-fno-diagnostics-show-caret",
                      "-fno-diagnostics-color",
                      "-Wundef"};
    if (options.has("-Werror") && !options.has("-w"))
        command.emplace_back("-Werror=cpp");
    for (const std::string& folder : sources.searchPath)
        command.push_back(fmt::format("-I{}{}", root, folder));
    return command;
}

CppResult execute(const Arguments& command, const std::string& folder, const std::string& input) {
    constexpr std::uint64_t cpuSeconds = 4;
    constexpr std::chrono::seconds patience(60); // for a file that never ends, such as a pipe
    constexpr std::uint64_t mostMemory = std::uint64_t{1} << 30;
    constexpr std::uint64_t mostBytes = 2 * protocol::ProgramSource::maxBytes;
    const system::CapturedErrors errors;
    system::ChildProcess cpp(
        command,
        {.environment =
             {{"LC_ALL", "C"}, {"LD_PRELOAD", ""}, {"CPATH", ""}, {"C_INCLUDE_PATH", ""}, {"CPLUS_INCLUDE_PATH", ""}},
         .folder = folder,
         .errors = errors.descriptor(),
         .limits = {{RLIMIT_CPU, cpuSeconds}, {RLIMIT_AS, mostMemory}, {RLIMIT_FSIZE, mostBytes}, {RLIMIT_CORE, 0}}});
    std::optional<std::string> output = cpp.communicate(input, patience, mostBytes);
    if (output)
        cpp.stop(0);
    CppResult result;
    result.messages = errors.text();
    const auto says = [&](const char* words) { return result.messages.find(words) != std::string::npos; };
    result.hitLimit = !output || says("terminated program") || says("out of memory") || says("memory exhausted");
    // An application that ignores SIGCHLD leaves no status.
    result.failed = result.hitLimit || cpp.status() != 0 || says(": error: ") || says(": fatal error: ");
    result.output = std::move(output).value_or("");
    return result;
}

void writeCopy(const std::filesystem::path& path, const std::string& text) {
    std::error_code shownBelow;
    std::filesystem::create_directories(path.parent_path(), shownBelow);
    if (!(std::ofstream(path, std::ios::binary) << text << std::flush))
        throw FileError(fmt::format("cannot write {} for the preprocessor: {}", path.string(), std::strerror(errno)));
}

} // namespace

std::string CppResult::shown(const std::string& path, const SourceFiles& sources) const {
    if (path.starts_with(linePrefix))
        return path.substr(linePrefix.size());
    if (path == main)
        return sources.name;
    return !root.empty() && path.starts_with(root) ? path.substr(root.size()) : path;
}

bool mayInclude(const SourceFiles& sources) {
    const std::string text = withoutSplices(sources.text) + sources.options;
    return text.find("include") != std::string::npos || text.find("import") != std::string::npos;
}

std::string lineDirective(const std::string& file, std::uint64_t line) {
    std::string name = Poco::replace(Poco::replace(file, "\\", "\\\\"), "\"", "\\\"");
    return fmt::format("#line {} \"{}{}\"\n", line, linePrefix, Poco::replace(name, "\n", " "));
}

CppResult runCpp(const SourceFiles& sources, const std::string& preamble) {
    const transport::Unreplicated unreplicated;
    if (!mayInclude(sources)) {
        Arguments command = commandFor(sources, "");
        command.insert(command.end(), {"-dD", "-"});
        return execute(command, "/", preamble + lineDirective(sources.name, 1) + sources.text);
    }
    const system::PrivateFolder folder;
    const std::string top = std::filesystem::absolute(folder.path());
    const std::string root = top + "/files";
    // A stored program may hold any path, and none may lead out of the folder.
    const auto copyOf = [&](const std::string& path) {
        return root + ("/" / std::filesystem::path(path)).lexically_normal().string();
    };
    std::string absolutePaths; // with -remap, GCC looks these up in header.gcc
    for (const auto& [path, text] : sources.files) {
        writeCopy(copyOf(path), text);
        if (copyOf(path).find_first_of(" \t\n") == std::string::npos)
            absolutePaths += fmt::format("{} {}\n", path, copyOf(path));
    }
    const std::string main = copyOf(sources.folder + "/jcl-program.cl");
    writeCopy(main, sources.text);
    for (const char* name : {"opencl-c.h", "opencl-c-base.h"}) // Clang's own, which every program has anyway
        writeCopy(top + "/vendor/" + name, "");
    writeCopy(top + "/header.gcc", absolutePaths);
    writeCopy(top + "/preamble", preamble);
    for (const std::string& searched : sources.searchPath) { // an include may pass through an empty folder by ".."
        std::error_code ignored;
        std::filesystem::create_directories(copyOf(searched), ignored);
    }
    Arguments command = commandFor(sources, root);
    command.insert(command.end(), {"-I" + top + "/vendor", "-dD", "-remap", "-include", top + "/preamble", main});
    CppResult result = execute(command, top, "");
    result.root = root;
    result.main = main;
    return result;
}

std::vector<std::string> includedFromDisk(const SourceFiles& sources, const std::string& preamble) {
    const transport::Unreplicated unreplicated;
    Arguments command = commandFor(sources, "");
    command.insert(command.end(), {"-M", "-MG", "-H", "-w", "-fmax-errors=1000", "-"});
    std::istringstream lines(execute(command, sources.folder, preamble + sources.text).messages);
    std::vector<std::string> paths;
    for (std::string line; std::getline(lines, line);) { // -H gives a dot for each level, a blank and the path
        if (const std::size_t dots = line.find_first_not_of('.'); dots > 0 && dots < line.size() && line[dots] == ' ')
            paths.push_back(line.substr(dots + 1));
    }
    return paths;
}

} // namespace jcl::source
