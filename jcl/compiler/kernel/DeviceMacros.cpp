#include <jcl/compiler/kernel/DeviceMacros.h>

#include <jcl/source/Options.h>
#include <jcl/source/Tokens.h>

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace jcl::compiler {
namespace {

using source::directiveOf;
using source::Token;
using source::Tokens;
using MacroNames = std::set<std::string_view>;

bool isVersion(std::string_view word) {
    return word == "__OPENCL_VERSION__" || word == "__OPENCL_C_VERSION__";
}

bool startsWithAny(std::string_view word, std::initializer_list<const char*> prefixes) {
    return std::ranges::any_of(prefixes, [&](const char* prefix) { return word.starts_with(prefix); });
}

/// Whether a device may define it. Some make macros of OpenCL's functions, whose names are in lower case.
bool isReserved(std::string_view word) {
    static const MacroNames alike{"defined",    "true",           "false",          "__cplusplus",
                                  "__CUDACC__", "__CUDA_ARCH__",  "__HIPCC__",      "_MSC_VER",
                                  "_WIN32",     "CL_VERSION_1_0", "CL_VERSION_1_1", "CL_VERSION_1_2"};
    return !alike.contains(word) &&
           (std::islower(word.front()) != 0 ||
            startsWithAny(word, {"_", "CL_", "CLK_", "FP_FAST_", "HALF_", "DBL_", "POCL_", "LLVM_", "CLANG_"}));
}

bool isCondition(Tokens passage) {
    return startsWithAny(directiveOf(passage), {"if", "elif"});
}

/// Whether the two begin a header that is read once.
bool isGuard(Tokens test, Tokens next) {
    if (directiveOf(test) != "ifndef" || directiveOf(next) != "define" || test.size() != 3 || next.size() != 3 ||
        test[2].text != next[2].text)
        return false;
    const std::string_view name = test[2].text.substr(0, test[2].text.find_last_not_of('_') + 1);
    return !isReserved(test[2].text) || std::ranges::any_of(std::array{"_H", "_h", "_CL", "_INCLUDED"},
                                                            [&](const char* end) { return name.ends_with(end); });
}

/// Reads a program's macros in order.
class MacroScan {
public:
    /// A macro is the program's own, whatever its name, once it is `certain` to have been defined.
    void define(Tokens passage, bool certain) {
        if (certain)
            _own.insert(passage[2].text);
        _bodies.emplace(passage[2].text, passage.subspan(3));
    }

    /// The device's macro on which the passage depends. Empty if there is none.
    [[nodiscard]] std::string_view causeIn(Tokens passage) const {
        if (!isCondition(passage)) {
            const auto isClangs = [](std::string_view word) {
                return startsWithAny(
                    word, {"__OPENCL_", "__clang", "__GNUC", "__SPIR", "__SIZEOF_", "__ENDIAN_", "__IMAGE_"});
            };
            const auto found = std::ranges::find_if(passage, isClangs, &Token::text);
            return found == passage.end() ? std::string_view() : found->text;
        }
        MacroNames seen;
        return causeIn(passage.subspan(2), directiveOf(passage).ends_with("def"), seen);
    }

private:
    [[nodiscard]] std::string_view causeIn(Tokens tokens, bool asksIfDefined, MacroNames& seen) const {
        for (const Token& token : tokens) {
            const std::string_view word = token.text;
            if (word == "##")
                return word;
            if (!token.isWord())
                continue;
            if (isReserved(word) && !_own.contains(word) && !(asksIfDefined && isVersion(word)))
                return word;
            if (!asksIfDefined && seen.insert(word).second) {
                for (auto [body, end] = _bodies.equal_range(word); body != end; ++body) {
                    if (const std::string_view cause = causeIn(body->second, false, seen); !cause.empty())
                        return cause;
                }
            }
            asksIfDefined = word == "defined";
        }
        return {};
    }

    MacroNames _own;
    std::multimap<std::string_view, Tokens> _bodies;
};

struct Suspect {
    const Token* first; // of the passage, or of the #if that it belongs to
    std::string_view cause;
    bool matters = false;
    bool isGuard = false;
};

std::vector<Suspect> suspectsIn(const std::vector<Tokens>& passages) {
    MacroScan scan;
    std::vector<Suspect> suspects;
    std::vector<Suspect> open;
    for (const Tokens& passage : passages) {
        const std::string_view directive = directiveOf(passage);
        const std::string_view cause = scan.causeIn(passage);
        if (directive == "define" && passage.size() > 2)
            scan.define(passage, std::ranges::all_of(open, &Suspect::isGuard));
        if (directive.starts_with("if")) {
            const bool guards = &passage != &passages.back() && isGuard(passage, *(&passage + 1));
            open.push_back({passage.data(), guards ? "" : cause, false, guards});
        } else if (directive.starts_with("elif") && !open.empty()) {
            open.back().cause = cause.empty() ? open.back().cause : cause;
        } else if (directive == "endif" && !open.empty()) {
            suspects.push_back(open.back());
            open.pop_back();
        } else if (directive != "else" && directive != "error" && directive != "warning" &&
                   !(directive == "pragma" && passage.size() > 2 && passage[2].text != "pack")) {
            suspects.push_back({passage.data(), cause, true});
            for (Suspect& around : open)
                around.matters = true;
        }
    }
    std::erase_if(suspects, [](const Suspect& suspect) { return !suspect.matters || suspect.cause.empty(); });
    return suspects;
}

} // namespace

access::Doubt dependenceOnDevice(const std::string& text, const std::string& options,
                                 const std::function<std::string(const std::string&)>& preprocess) {
    const std::string defines = source::directivesOf(options);
    const std::vector<Token> defineTokens = source::tokenize(defines);
    const std::vector<Token> tokens = source::tokenize(text);
    std::vector<Tokens> passages = source::passagesOf(defineTokens);
    std::ranges::copy(source::passagesOf(tokens), std::back_inserter(passages));
    const std::vector<Suspect> suspects = suspectsIn(passages);
    if (suspects.empty())
        return {};

    // Only those in branches that are taken count.
    const auto markOf = [&](const Suspect& suspect) { return fmt::format("jcl_mark_{}_", &suspect - suspects.data()); };
    const auto inText = [&](const Suspect& suspect) {
        return std::ranges::any_of(tokens, [&](const Token& token) { return &token == suspect.first; });
    };
    source::Edits edits;
    for (const Suspect& suspect : suspects) {
        if (!inText(suspect))
            return {0, fmt::format("its options depend on {}, which differs between devices", suspect.cause)};
        edits.replace(*suspect.first, fmt::format("{}\n{}", markOf(suspect), suspect.first->text));
    }
    const std::string taken = preprocess(edits.applyTo(text));
    for (const Suspect& suspect : suspects) {
        if (taken.find(markOf(suspect)) != std::string::npos)
            return {static_cast<std::uint32_t>(1 + std::count(text.data(), suspect.first->begin(), '\n')),
                    fmt::format("depends on {}, which may differ between devices", suspect.cause)};
    }
    return {};
}

} // namespace jcl::compiler
