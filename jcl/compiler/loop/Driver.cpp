#include <jcl/compiler/loop/Driver.h>

#include <jcl/Error.h>
#include <jcl/compiler/Clang.h>
#include <jcl/compiler/loop/Translator.h>
#include <jcl/system/Installation.h>
#include <jcl/system/PrivateFolder.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <set>

namespace jcl::compiler {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A C compiler's command line, sorted.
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
            last.insert(last.end(), group.begin(), group.end());
        }
    }

    /// The run that lists them has no -o, from which the compiler would take these names.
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
    std::vector<std::size_t> sources; ///< Their places in that.
    std::string output;
    bool links = true;
    bool preprocesses = false; ///< And does no more.
};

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
    const system::PrivateFolder folder;
    for (const std::size_t place : command.sources) {
        std::string& path = command.last[place];
        const auto text = run({command.flags, command.dependenciesOf(path), {"-fsyntax-only", path}})
                              ? run({command.flags, {"-w", "-E", path}})
                              : std::nullopt;
        if (!text)
            return false;
        const fs::path translated =
            folder.path() / std::to_string(place) / fs::path(path).filename().replace_extension(".i");
        fs::create_directory(translated.parent_path());
        if (!(std::ofstream(translated) << translate(*text, command.flags) << std::flush))
            throw FileError("cannot write " + translated.string());
        path = translated;
    }
    if (command.links) {
        const fs::path library = system::installedLibrary("libjcl.so");
        command.last.insert(command.last.end(),
                            {library, "-Xlinker", "-rpath", "-Xlinker", library.parent_path(), "-lm"});
    }
    return finish(run({command.last}));
}

} // namespace jcl::compiler
