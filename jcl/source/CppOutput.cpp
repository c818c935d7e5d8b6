#include <jcl/source/CppOutput.h>

#include <jcl/protocol/ProgramSource.h>
#include <jcl/source/Options.h>
#include <jcl/source/Tokens.h>

#include <Poco/RegularExpression.h>
#include <Poco/UTF8String.h>
#include <fmt/core.h>

#include <algorithm>

namespace jcl::source {
namespace {

constexpr std::string_view standInStart = "jcl_macro_";
constexpr std::string_view standInEnd = "_jcl_end";

/// The macro that the word stands in for. Empty unless all of the word is one stand-in.
std::string_view macroBehind(std::string_view word) {
    if (!word.starts_with(standInStart) || word.find(standInEnd) + standInEnd.size() != word.size())
        return {};
    return word.substr(standInStart.size(), word.size() - standInStart.size() - standInEnd.size());
}

void addMacrosWithin(std::string_view text, protocol::MacroNames& names) {
    for (std::size_t at = 0; (at = text.find(standInStart, at)) != std::string_view::npos;) {
        at += standInStart.size();
        names.emplace(text.substr(at, text.find(standInEnd, at) - at));
    }
}

template <class Visit> void forEachLine(std::string_view text, Visit visit) {
    while (!text.empty()) {
        const std::size_t length = std::min(text.find('\n'), text.size());
        visit(text.substr(0, length));
        text.remove_prefix(std::min(length + 1, text.size()));
    }
}

bool definesMacro(std::string_view line) {
    return line.starts_with("#define ") || line.starts_with("#undef ");
}

/// Clang expands the macros in such a pragma, and GCC leaves them.
bool takesMacros(Tokens line) {
    return directiveOf(line) == "pragma" && line.size() > 3 && line[2].text != "OPENCL" && line[2].text != "STDC";
}

/// The expanded operands of the pragmas that name a macro, keyed by where their lines begin in the output.
std::map<const char*, std::string> expandPragmas(const CppResult& result, const SourceFiles& sources) {
    constexpr std::string_view mark = "jcl_pragma ";
    if (result.output.find("#pragma") == std::string::npos)
        return {};
    SourceFiles again{sources.name, {}, sources.options};
    std::set<std::string_view> macros;
    std::vector<const char*> places;
    forEachLine(result.output, [&](std::string_view line) {
        if (definesMacro(line)) {
            again.text.append(line).append("\n");
            const std::string_view rest = line.substr(line.find(' ') + 1);
            macros.insert(rest.substr(0, rest.find_first_of(" (")));
        } else if (const std::vector<Token> tokens = tokenize(line.starts_with('#') ? line : "");
                   !tokens.empty() && takesMacros(tokens) &&
                   std::any_of(tokens.begin() + 3, tokens.end(),
                               [&](const Token& one) { return macros.contains(one.text); })) {
            again.text.append(mark).append(tokens[3].begin(), tokens.back().end()).append("\n");
            places.push_back(
                line.data()); // NOLINT(bugprone-suspicious-stringview-data-usage): only its position counts
        }
    });
    std::map<const char*, std::string> expanded;
    forEachLine(places.empty() ? "" : runCpp(again, "").output, [&](std::string_view line) {
        if (line.starts_with(mark) && expanded.size() < places.size())
            expanded.emplace(places[expanded.size()], line.substr(mark.size()));
    });
    return expanded;
}

/// Copies cpp's output without its stand-ins, and turns its line markers into a `LineMap`.
class OutputReader {
public:
    OutputReader(const CppResult& result, const SourceFiles& sources, const protocol::MacroNames& standIns)
        : _result(result), _sources(sources), _standIns(standIns.begin(), standIns.end()),
          _pragmas(expandPragmas(result, sources)) {}

    Preprocessed read() {
        forEachLine(_result.output, [this](std::string_view line) {
            if (line.size() > 2 && line.starts_with("# ") && std::isdigit(static_cast<unsigned char>(line[2])) != 0)
                return mark(line);
            if (!definesMacro(line) && line.find_first_not_of(" \t") != std::string_view::npos)
                copy(line);
            ++_fileLine;
        });
        return std::move(_read);
    }

private:
    void mark(std::string_view line) {
        const std::vector<Token> tokens = tokenize(line);
        _fileLine = std::stoull(std::string(tokens[1].text));
        if (tokens.size() < 3 || tokens[2].text == _quotedFile)
            return;
        _quotedFile = tokens[2].text;
        _file =
            _result.shown(Poco::UTF8::unescape(std::string(_quotedFile.substr(1, _quotedFile.size() - 2))), _sources);
    }

    void copy(std::string_view given) {
        std::string line(given);
        if (const auto pragma = _pragmas.find(given.data());
            pragma != _pragmas.end()) // NOLINT(bugprone-suspicious-stringview-data-usage)
            line = fmt::format("#pragma {} {}", tokenize(given)[2].text, pragma->second);
        const std::vector<Token> tokens = tokenize(line);
        Edits edits;
        for (const Token& token : tokens) {
            if (const std::string_view macro = macroBehind(token.text); !macro.empty()) {
                edits.replace(token, std::string(macro));
            } else if (token.text == _quotedFile && _quotedFile.starts_with("\"/")) { // the device expands it
                edits.replace(token, "__FILE__");
            } else if (token.text == "\\" && &token != &tokens.back() && (&token + 1)->text.starts_with("U0")) {
                const std::string_view word = (&token + 1)->text; // GCC spells a letter beyond ASCII as a number
                edits.replace(token, Poco::UTF8::unescape(fmt::format("\\{}", word.substr(0, 9))));
                edits.replace(*(&token + 1), std::string(word.substr(std::min<std::size_t>(9, word.size()))));
            } else if (token.directive == 0 && _standIns.erase(token.text) != 0) { // the program has undefined it
                append(fmt::format("#undef {}", token.text));
            }
        }
        append(edits.applyTo(line));
    }

    void append(const std::string& line) {
        std::vector<LineMap::Run>& runs = _read.lines.runs;
        if (runs.empty() || runs.back().file != _file || runs.back().fileLine + _line - runs.back().line != _fileLine)
            runs.push_back({_line, _file, _fileLine});
        _read.text.append(line).append("\n");
        ++_line;
    }

    const CppResult& _result;
    const SourceFiles& _sources;
    std::set<std::string_view> _standIns;
    const std::map<const char*, std::string> _pragmas;
    Preprocessed _read;
    std::uint64_t _line = 1;
    std::string_view _quotedFile;
    std::string _file;
    std::uint64_t _fileLine = 1;
};

/// cpp's messages, without the warnings that JCL's own options and macros cause, and without "included from" lines.
std::string userLog(const CppResult& result, const SourceFiles& sources) {
    static const auto& message =
        *new Poco::RegularExpression(R"(^(.*?)(:\d+(?::\d+)?: (?:fatal error|error|warning|note): .*)$)");
    const bool warns = !Options(sources.options).has("-w");
    std::string log;
    forEachLine(result.messages, [&](std::string_view line) {
        std::vector<std::string> parts;
        if (line.ends_with("[-Wundef]") || message.split(std::string(line), parts) == 0)
            return;
        const std::string file = result.shown(parts[1], sources);
        if (parts[2].find("error: ") != std::string::npos || (warns && file != "<device>" && line.ends_with("[-Wcpp]")))
            log += fmt::format("{}{}\n", file, parts[2]);
    });
    return log.empty() && result.failed ? result.messages : log;
}

} // namespace

std::string withoutMacroWarnings() {
    std::string lines;
    for (const char* warning :
         {"unknown-warning-option", "parentheses", "tautological-compare", "self-assign", "unused-value",
          "constant-logical-operand", "empty-body", "misleading-indentation", "string-compare", "xor-used-as-pow",
          "int-in-bool-context", "bool-conversion", "bitwise-instead-of-logical", "unreachable-code", "array-bounds"})
        lines += fmt::format("#pragma clang diagnostic ignored \"-W{}\"\n", warning);
    return lines;
}

std::string standInFor(std::string_view macro) {
    return fmt::format("{}{}{}", standInStart, macro, standInEnd);
}

MacroNeeds::MacroNeeds(const CppResult& result) {
    static const auto& undefined = *new Poco::RegularExpression(R"re(warning: ["'](\w+)["'] is not defined)re");
    forEachLine(result.messages, [this](std::string_view line) {
        addMacrosWithin(line, expanded);
        if (std::vector<std::string> parts; undefined.split(std::string(line), parts) != 0)
            evaluated.insert(parts[1]);
    });
    forEachLine(result.output, [this](std::string_view line) {
        if (definesMacro(line) || line.find(standInStart) == std::string_view::npos)
            return;
        for (const Token& token : tokenize(line)) {
            if (macroBehind(token.text).empty())
                addMacrosWithin(token.text, expanded);
        }
    });
}

Preprocessed finishOutput(const CppResult& result, const SourceFiles& sources, const protocol::MacroNames& standIns) {
    Preprocessed read = result.failed ? Preprocessed() : OutputReader(result, sources, standIns).read();
    read.failed = result.failed;
    read.expanded = true;
    read.log = userLog(result, sources);
    if (result.hitLimit || read.text.size() > protocol::ProgramSource::maxBytes)
        return {{},
                {},
                fmt::format("{}: error: its macros or includes expand too far: a program may become {} MiB, in a few "
                            "seconds\n",
                            sources.name, protocol::ProgramSource::maxBytes >> 20),
                true};
    return read;
}

} // namespace jcl::source
