#include <jcl/source/SourceFiles.h>

#include <jcl/Error.h>
#include <jcl/protocol/ProgramSource.h>
#include <jcl/source/Cpp.h>
#include <jcl/source/Options.h>
#include <jcl/source/Tokens.h>

#include <Poco/String.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <filesystem>
#include <fstream>
#include <set>

namespace jcl::source {
namespace {

namespace fs = std::filesystem;

void checkLength(std::size_t bytes, const std::string& name) {
    if (bytes > protocol::ProgramSource::maxBytes)
        throw FileError(fmt::format("{} is too long: a program with its includes may have {} MiB", name,
                                    protocol::ProgramSource::maxBytes >> 20));
}

std::string cleaned(std::string text, const std::string& name) {
    checkLength(text.size(), name);
    if (text.find('\0') != std::string::npos)
        throw FileError(fmt::format("{} is not text in UTF-8; if it is UTF-16, save it as UTF-8", name));
    if (text.starts_with("\xEF\xBB\xBF"))
        text.erase(0, 3);
    Poco::replaceInPlace(text, "\r\n", "\n");
    std::ranges::replace(text, '\r', '\n');
    return text + "\n";
}

std::string normalFolder(const fs::path& path) {
    std::error_code missing; // then nothing is found in it
    const fs::path real = fs::weakly_canonical(fs::absolute(path.empty() ? "." : path, missing), missing);
    return missing ? "/" : (real / "").parent_path();
}

/// What stands between quotes or angle brackets at the start of the tokens. Empty if nothing does.
std::string_view fileNameIn(Tokens tokens) {
    if (tokens.empty() || (tokens[0].text[0] != '"' && tokens[0].text[0] != '<'))
        return {};
    const std::string_view rest(tokens.front().begin() + 1, tokens.back().end());
    return rest.substr(0, rest.find(tokens[0].text[0] == '<' ? '>' : '"'));
}

/// Copies every file that a directive names, in any branch and from every folder where it could be sought. The
/// preprocessor later decides which of them are used.
class Collector {
public:
    explicit Collector(SourceFiles& sources) : _sources(sources), _bytes(sources.bytes()) {}

    /// Copies the file, if it exists. Returns whether it is new.
    bool add(const fs::path& given) {
        const fs::path path = given.lexically_normal();
        if (std::error_code unreadable; !fs::is_regular_file(given, unreadable))
            return false;
        fs::path passed;
        for (const fs::path& part : given) { // a folder that the path leaves again must exist in the copy too
            if (part == "..")
                _sources.files.try_emplace((passed / ".jcl-folder").lexically_normal());
            passed /= part;
        }
        if (_sources.files.contains(path))
            return false;
        std::string& text = _sources.files[path] = cleaned(readSource(given), given);
        checkLength(_bytes += text.size() + path.native().size(), "the program");
        queue(text, given.parent_path());
        return true;
    }

    /// The text must outlive `run`.
    void queue(std::string& text, const fs::path& folder) { _unread.emplace_back(&text, folder); }

    void run() {
        while (!_unread.empty()) {
            for (; !_unread.empty(); _unread.pop_front())
                read(*_unread.front().first, _unread.front().second);
            for (const fs::path& folder : std::set(_computedIn)) {
                for (const std::string& name : _namesInMacros)
                    seek(name, folder);
            }
        }
        _sources.mayLackFiles = _sources.mayLackFiles || !_computedIn.empty();
    }

private:
    void read(std::string& stored, const fs::path& folder) {
        const std::string text = withoutSplices(stored);
        const std::vector<Token> tokens = tokenize(text);
        for (const Tokens line : passagesOf(tokens)) {
            const std::string_view directive = line.size() > 2 ? directiveOf(line) : "";
            if (directive == "include" || directive == "include_next" || directive == "import")
                followInclude(line, folder, stored);
            if (directive == "define" && line.size() > 3 && !fileNameIn(line.subspan(3)).empty())
                _namesInMacros.emplace(fileNameIn(line.subspan(3)));
            for (std::size_t i = 2; !directive.empty() && i + 2 < line.size(); ++i) {
                if (line[i].text.starts_with("__has_include") && line[i + 1].text == "(")
                    follow(line.subspan(i + 2), folder);
            }
        }
    }

    /// Copies the file that the operand names. Returns whether the file is on the search path.
    bool follow(Tokens operand, const fs::path& folder) {
        const std::string_view name = fileNameIn(operand);
        if (name.empty())
            _computedIn.insert(folder);
        return !name.empty() && seek(name, folder);
    }

    /// As a last resort, `<name>` is sought beside the including file too. If found there, it is rewritten as `"name"`.
    void followInclude(Tokens line, const fs::path& folder, std::string& stored) {
        const std::string_view name = fileNameIn(line.subspan(2));
        if (follow(line.subspan(2), folder) || line[2].text != "<" || !isThere(folder / name))
            return;
        const std::string_view start(line.front().begin(), line[2].begin());
        Poco::replaceInPlace(stored, fmt::format("{}<{}>", start, name), fmt::format("{}\"{}\"", start, name));
    }

    [[nodiscard]] bool isThere(const fs::path& path) const { return _sources.files.contains(path.lexically_normal()); }

    /// Copies the file from every folder that has it. Returns whether it is on the search path.
    bool seek(std::string_view name, const fs::path& beside) {
        add(beside / name);
        bool found = false;
        for (const fs::path folder : _sources.searchPath) {
            add(folder / name);
            found = found || isThere(folder / name);
        }
        return found;
    }

    SourceFiles& _sources;
    std::size_t _bytes;
    std::deque<std::pair<std::string*, fs::path>> _unread;
    std::set<fs::path> _computedIn; // the folders of the files that name another by a macro
    std::set<std::string> _namesInMacros;
};

} // namespace

std::size_t SourceFiles::bytes() const {
    std::size_t all = text.size();
    for (const auto& [path, contents] : files)
        all += path.size() + contents.size();
    return all;
}

std::string readSource(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    std::string text;
    for (std::array<char, 1 << 14> block{}; file.read(block.data(), block.size()).gcount() > 0;) {
        text.append(block.data(), file.gcount());
        checkLength(text.size(), path);
    }
    if (!file.eof())
        throw FileError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
    return text;
}

SourceFiles collectFiles(const std::string& text, const std::string& name, const std::string& options,
                         const std::map<std::string, std::string>& headers, const std::string& base) {
    SourceFiles sources{name, cleaned(text, name), options};
    Options parsed(options, true);
    if (!mayInclude(sources))
        return sources;
    sources.folder = normalFolder(fs::path(name).parent_path());
    if (!headers.empty())
        sources.searchPath.push_back(sources.folder);
    for (const std::string& folder : parsed.folders)
        sources.searchPath.push_back(normalFolder(fs::path(base) / folder));
    sources.searchPath.push_back(sources.folder);
    for (const auto& [header, contents] : headers)
        sources.files.try_emplace((fs::path(sources.folder) / header).lexically_normal(), cleaned(contents, header));
    checkLength(sources.bytes(), "the program");

    Collector collector(sources);
    collector.queue(parsed.definitions, sources.folder);
    collector.queue(sources.text, sources.folder);
    for (auto& [path, contents] : sources.files)
        collector.queue(contents, fs::path(path).parent_path());
    collector.run();
    if (sources.mayLackFiles)
        collectIncluded(sources, Options(options).definitions);
    return sources;
}

bool collectIncluded(SourceFiles& sources, const std::string& preamble) {
    Collector collector(sources);
    bool grown = false;
    for (const std::string& path : includedFromDisk(sources, preamble))
        grown = collector.add(fs::path(sources.folder) / path) || grown;
    collector.run();
    return grown;
}

SourceFiles withLines(std::string name, std::string_view text, std::string options, const LineMap& lines) {
    SourceFiles sources{std::move(name), {}, std::move(options)};
    auto run = lines.runs.begin();
    for (std::uint64_t line = 1; !text.empty(); ++line) {
        for (; run != lines.runs.end() && run->line <= line; ++run)
            sources.text += lineDirective(run->file, run->fileLine);
        const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
        sources.text += text.substr(0, length);
        text.remove_prefix(length);
    }
    sources.text += '\n';
    return sources;
}

} // namespace jcl::source
