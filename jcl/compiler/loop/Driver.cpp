#include <jcl/compiler/loop/Driver.h>

#include <jcl/Error.h>
#include <jcl/compiler/Clang.h>
#include <jcl/compiler/loop/Refusals.h>
#include <jcl/compiler/loop/Translator.h>
#include <jcl/offload/Directive.h>
#include <jcl/system/Installation.h>
#include <jcl/system/PrivateFolder.h>

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <set>

namespace jcl::compiler {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A C compiler's command line, split into what each of jclc's runs of the compiler needs.
struct CompilerCommand {
    explicit CompilerCommand(std::span<const std::string> words) {
        static const std::set<std::string> takeValues{
            "-o",       "-I",       "-D",      "-U",         "-L",      "-l",          "-include",
            "-imacros", "-isystem", "-iquote", "-idirafter", "-MF",     "-MT",         "-MQ",
            "-Xlinker", "-T",       "-u",      "-z",         "--param", "-Xassembler", "-Xpreprocessor"};
        for (std::size_t i = 0; i < words.size(); ++i) {
            const std::string& word = words[i];
            if (word.starts_with("-x") || word.starts_with('@') || word == "-" || word == "-m32" ||
                word == "-fsingle-precision-constant")
                throw ArgumentError("jclc lacks " + word);
            const auto group = words.subspan(i, takeValues.contains(word) && i + 1 < words.size() ? 2 : 1);
            i += group.size() - 1;
            const bool stops = word == "-c" || word == "-S";
            links = links && !stops;
            preprocesses = preprocesses || word == "-E" || word == "-M" || word == "-MM";
            if (word.starts_with("-o"))
                output = group.size() == 2 ? group[1] : word.substr(2);
            if (word.starts_with("-M")) {
                dependencies.insert(dependencies.end(), group.begin(), group.end());
                continue;
            }
            if (word.starts_with('-') && !stops && !word.starts_with("-o") && !word.starts_with("-l"))
                flags.insert(flags.end(), group.begin(), group.end());
            else if (!word.starts_with('-') && word.ends_with(".c"))
                sources.push_back(last.size());
            else if (!word.starts_with('-'))
                others.push_back(word);
            last.insert(last.end(), group.begin(), group.end());
        }
    }

    /// The -M options for a source. The run that writes dependencies has no -o, so the file and the target that the
    /// compiler would derive from it are spelled out.
    [[nodiscard]] Words dependenciesOf(const std::string& source) const {
        const auto has = [&](const char* flag) {
            return std::ranges::any_of(dependencies, [&](const std::string& word) { return word.starts_with(flag); });
        };
        Words words = dependencies;
        const bool lists = has("-MD") || has("-MMD");
        if (lists && !has("-MF"))
            words.insert(
                words.end(),
                {"-MF", (output.empty() ? fs::path(source).filename() : fs::path(output)).replace_extension(".d")});
        if (lists && !output.empty() && !has("-MT") && !has("-MQ"))
            words.insert(words.end(), {"-MQ", output});
        return words;
    }

    Words flags{"-fopenmp"};
    Words dependencies;
    Words last{"-fopenmp", "-w"};     ///< For the run on the translated files. The first run has given the warnings.
    std::vector<std::size_t> sources; ///< The indices of the C files in `last`.
    Words others;                     ///< The files that are not C.
    std::string output;
    bool links = true;
    bool preprocesses = false; ///< It only preprocesses.
};

/// Options that make a program call JCL's routines in the place of OpenMP's.
Words routineMacros() {
    Words macros;
    for (const char* name : offload::replacedRoutines)
        macros.push_back(fmt::format("-D{0}={1}{0}", name, offload::routinePrefix));
    return macros;
}

bool hasEnding(const fs::path& path, std::initializer_list<std::string_view> endings) {
    return std::ranges::count(endings, path.extension().string()) != 0;
}

} // namespace

bool compileAndLink(const std::string& compiler, std::span<const std::string> words) {
    const auto run = [&](std::initializer_list<Words> parts) {
        Words command{"/usr/bin/env", compiler};
        for (const Words& part : parts)
            command.insert(command.end(), part.begin(), part.end());
        return runProgram(command);
    };
    CompilerCommand command(words);
    const auto finish = [&](const std::optional<std::string>& output) {
        std::cout << output.value_or("");
        return output.has_value();
    };
    if (command.preprocesses)
        return finish(run({{"-fopenmp"}, {words.begin(), words.end()}}));
    const Words macros = routineMacros();
    for (const std::string& path : command.others) {
        if (hasEnding(path, {".cc", ".cp", ".cxx", ".cpp", ".CPP", ".c++", ".C", ".m", ".mm", ".F", ".F90", ".F95",
                             ".F03", ".F08"})) {
            const auto text = run({command.flags, {"-w", "-E", path}});
            if (!text)
                return false;
            refuseTargets(*text, path);
        } else if (hasEnding(path, {".i", ".ii", ".f", ".for", ".f90", ".f95", ".f03", ".f08"})) {
            std::ifstream file(path);
            refuseTargets({std::istreambuf_iterator<char>(file), {}}, path);
        }
    }
    const system::PrivateFolder folder;
    bool offloads = false;
    for (const std::size_t index : command.sources) {
        std::string& path = command.last[index];
        const auto text = run({command.flags, command.dependenciesOf(path), {"-fsyntax-only", path}})
                              ? run({command.flags, macros, {"-w", "-E", path}})
                              : std::nullopt;
        if (!text)
            return false;
        const fs::path translated =
            folder.path() / std::to_string(index) / fs::path(path).filename().replace_extension(".i");
        fs::create_directory(translated.parent_path());
        const std::string result = translate(*text, command.flags);
        offloads = offloads || result != *text;
        if (!(std::ofstream(translated) << result << std::flush))
            throw FileError("cannot write " + translated.string());
        path = translated;
    }
    // A region stays in the text for when it runs on the host. GCC would also build it for any accelerator that it
    // knows.
    if (offloads && run({{"--version"}}).value_or("").find("Free Software Foundation") != std::string::npos)
        command.last.emplace_back("-foffload=disable");
    if (command.links) {
        const fs::path library = system::installedLibrary("libjcl.so");
        command.last.insert(command.last.end(),
                            {library, "-Xlinker", "-rpath", "-Xlinker", library.parent_path(), "-lm"});
    }
    return finish(run({command.last, macros}));
}

} // namespace jcl::compiler
