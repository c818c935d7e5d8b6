#include <jcl/source/Includes.h>

#include <jcl/Error.h>
#include <jcl/protocol/ProgramSource.h>
#include <jcl/source/IncludeNames.h>
#include <jcl/source/Options.h>
#include <jcl/source/Tokens.h>

#include <Poco/String.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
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

class Expander {
public:
    Expander(const std::string& options, const std::map<std::string, std::string>& headers) : _headers(headers) {
        _names.read(directivesOf(options));
        for (const Option& option : splitOptions(options)) {
            if (option.flag == "-I")
                _folders.emplace_back(option.value);
            else
                _result.options += (_result.options.empty() ? "" : " ") + option.text;
        }
    }

    void add(const std::string& text, const fs::path& path) {
        const fs::path identity = fs::weakly_canonical(path);
        if (!_open.insert(identity).second)
            return; // only a guard can end this circle, and the guard is closed
        const std::vector<Token> tokens = tokenize(text);
        std::vector<Tokens> replaced;
        bool once = false;
        for (const Tokens line : passagesOf(tokens)) {
            if (line.front().directive == 0 || line.size() < 3)
                continue;
            const bool isOnce = line[1].text == "pragma" && line[2].text == "once";
            once = once || isOnce;
            if (isOnce || line[1].text == "include")
                replaced.push_back(line);
        }

        if (once)
            append(fmt::format("#ifndef JCL_ONCE_{0}\n#define JCL_ONCE_{0}\n",
                               _guards.try_emplace(identity, _guards.size()).first->second));
        const char* done = text.data();
        std::uint64_t fileLine = 1;
        const auto copyUntil = [&](const char* end) {
            _result.lines.runs.push_back({_line, path.string(), fileLine});
            append({done, end});
            _names.read({done, end});
        };
        for (const Tokens line : replaced) {
            copyUntil(line.front().begin());
            fileLine += std::count(done, line.back().end(), '\n');
            done = line.back().end();
            if (line[1].text == "include")
                include(line[2].isWord() ? _names.expand(line.subspan(2)) : std::string(line[2].begin(), done), path);
        }
        copyUntil(text.data() + text.size());
        if (once)
            append("#endif\n");
        _open.erase(identity);
    }

    Expanded take() { return std::move(_result); }

private:
    void include(std::string_view operand, const fs::path& from) {
        if (operand.size() < 2 || (operand.front() != '"' && operand.front() != '<'))
            return append("#error the macro of this include must give one file, whichever branches are taken\n");
        const fs::path name = operand.substr(1, operand.size() - 2);
        for (const fs::path& sought : {name, (from.parent_path() / name).lexically_normal()}) {
            if (const auto header = _headers.find(sought); header != _headers.end())
                return add(cleaned(header->second, sought), sought);
        }
        std::vector<fs::path> folders = _folders;
        folders.insert(operand.front() == '"' ? folders.begin() : folders.end(), from.parent_path());
        for (const fs::path& folder : folders) {
            const fs::path path = folder / name;
            if (std::error_code unreadable; fs::is_regular_file(path, unreadable))
                return add(cleaned(readSource(path), path), path);
        }
        append(fmt::format("#error the file {} was not found beside this one or in a folder given by -I\n", operand));
    }

    void append(std::string_view text) {
        _result.text += text;
        _line += std::ranges::count(text, '\n');
        checkLength(_result.text.size(), "the program");
    }

    const std::map<std::string, std::string>& _headers;
    IncludeNames _names;
    Expanded _result;
    std::uint64_t _line = 1;
    std::vector<fs::path> _folders;
    std::set<fs::path> _open;
    std::map<fs::path, std::size_t> _guards;
};

} // namespace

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

Expanded expandIncludes(const std::string& text, const std::string& name, const std::string& options,
                        const std::map<std::string, std::string>& headers) {
    Expander expander(options, headers);
    expander.add(cleaned(text, name), name);
    return expander.take();
}

} // namespace jcl::source
