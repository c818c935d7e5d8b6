#include <jcl/source/MacroQuery.h>

#include <jcl/source/Options.h>
#include <jcl/source/Tokens.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::source {
namespace {

using protocol::MacroNames;

constexpr std::string_view featurePrefix = "jcl_test";
constexpr std::string_view featureInfix = "_of_";

/// The identifiers in a program's texts, sorted by where they appear. All branches of conditions count.
struct Words {
    void read(const std::string& source) {
        const std::string text = withoutSplices(source);
        const std::vector<Token> tokens = tokenize(text);
        for (const Tokens passage : passagesOf(tokens)) {
            const std::string_view directive = directiveOf(passage);
            if (passage.front().directive == 0)
                readCode(passage);
            else if (passage.size() > 2)
                readDirective(directive, passage.subspan(2));
        }
    }

    void readDirective(std::string_view directive, Tokens operands) {
        if (directive == "define") {
            defined.emplace(operands.front().text);
            readCode(operands.subspan(1));
            pastes = pastes || std::ranges::any_of(operands, [](const Token& one) { return one.text[0] == '#'; });
        } else if (directive.starts_with("include") && operands.front().isWord()) {
            readCode(operands);
        } else if (directive == "undef") {
            undefined.emplace(operands.front().text);
        } else if (directive.starts_with("if") || directive.starts_with("elif")) {
            bool asksIfDefined = directive.ends_with("def");
            for (const Token& token : operands) {
                if (token.isWord())
                    (asksIfDefined ? askedIfDefined : evaluated).emplace(token.text);
                asksIfDefined = token.text == "defined" || (asksIfDefined && token.text == "(");
            }
        }
    }

    void readCode(Tokens tokens) {
        const auto isLower = [](char letter) { return letter >= 'a' && letter <= 'z'; };
        bool asksIfDefined = false; // as the body of a macro may
        for (const Token& token : tokens) {
            const std::string_view word = token.text;
            if (token.isWord() && asksIfDefined)
                askedIfDefined.emplace(word);
            else if ((word.starts_with("__") && word.ends_with("__")) || isFeatureTest(word))
                reserved.emplace(word);
            else if (token.isWord() && word.size() > 1 && std::ranges::none_of(word, isLower))
                capitals.emplace(word);
            asksIfDefined = word == "defined" || (asksIfDefined && word == "(");
        }
    }

    MacroNames defined;
    MacroNames undefined;
    MacroNames askedIfDefined;
    MacroNames evaluated;
    MacroNames reserved;
    MacroNames capitals;
    bool pastes = false; // a macro uses # or ##
};

/// The condition under which the name counts as defined, and what it then expands to, as a string in parentheses.
std::pair<std::string, std::string> questionFor(const std::string& name) {
    if (name == escapedQuotesName)
        return {"1", "JCL_TEXT((JCL_QUOTED))"};
    if (name == "true") // a keyword, with its value in conditions too
        return {name, "\"(1)\""};
    if (isFeatureTest(name))
        return {fmt::format("defined({})", name), fmt::format("\"({})\"", name)};
    if (const std::size_t infix = name.find(featureInfix);
        name.starts_with(featurePrefix) && infix != std::string::npos)
        return {fmt::format("{}({})", name.substr(featurePrefix.size(), infix - featurePrefix.size()),
                            name.substr(infix + featureInfix.size())),
                "\"(1)\""};
    return {fmt::format("defined({})", name), fmt::format("JCL_TEXT(({}))", name)};
}

} // namespace

MacroUses::MacroUses(const SourceFiles& sources, bool withPasted) {
    Words words;
    words.read(Options(sources.options).definitions);
    const MacroNames given = words.defined;
    words.read(sources.text);
    for (const auto& [path, text] : sources.files)
        words.read(text);

    const auto add = [this](const MacroNames& names, const MacroNames& except) {
        for (const std::string& name : names) {
            if (isDeviceMacro(name) && !except.contains(name))
                all.insert(name);
        }
    };
    add(words.askedIfDefined, given);
    add(words.evaluated, words.defined);
    tested = all;
    add(words.undefined, given);
    add(words.reserved, words.defined); // in code too, inference must see the device's value
    if (words.pastes && withPasted)     // a name in lower case is at most a device's other name for a function
        add(words.capitals, words.defined);
}

bool isDeviceMacro(std::string_view name) {
    static const auto& own = *new std::set<std::string_view>{"defined",
                                                             "__FILE__",
                                                             "__LINE__",
                                                             "__DATE__",
                                                             "__TIME__",
                                                             "__TIMESTAMP__",
                                                             "__COUNTER__",
                                                             "__BASE_FILE__",
                                                             "__INCLUDE_LEVEL__",
                                                             "__FILE_NAME__",
                                                             "__VA_ARGS__",
                                                             "__VA_OPT__",
                                                             "__attribute__",
                                                             "_Pragma",
                                                             "__has_include",
                                                             "__has_include_next",
                                                             "and",
                                                             "and_eq",
                                                             "bitand",
                                                             "bitor",
                                                             "compl",
                                                             "not",
                                                             "not_eq",
                                                             "or",
                                                             "or_eq",
                                                             "xor",
                                                             "xor_eq"};
    if (name.starts_with("JCL_") || name.starts_with("jcl_"))
        return name == "JCL_CPU" || name.starts_with(featurePrefix);
    return !own.contains(name);
}

bool isFeatureTest(std::string_view name) {
    return (name.starts_with("__has_") || name.starts_with("__is_")) && !name.starts_with("__has_include");
}

std::string featureName(std::string_view test, std::string_view operand) {
    return fmt::format("{}{}{}{}", featurePrefix, test, featureInfix, operand);
}

MacroProbe::MacroProbe(const MacroNames& names)
    : text("#define JCL_QUOTE(x) #x\n#define JCL_TEXT(x) JCL_QUOTE(x)\n__constant char jcl_answers[] = \"\"\n"),
      options(names.contains(escapedQuotesName) ? R"( -w -DJCL_QUOTED=\"a\")" : " -w") {
    for (const std::string& name : names) {
        const auto [condition, expansion] = questionFor(name);
        text += fmt::format("#if {}\n#define JCL_ANY\n\"{}=\" {} \"\\n\"\n#endif\n", condition, name, expansion);
    }
    text += fmt::format(R"(;
#ifdef JCL_ANY
__kernel void {}(__global char* jcl_text, uint jcl_room) {{
    for (uint jcl_i = 0; jcl_i < sizeof jcl_answers && jcl_i < jcl_room; ++jcl_i)
        jcl_text[jcl_i] = jcl_answers[jcl_i];
}}
#else
__kernel void jcl_none(int jcl_unused) {{}}
#endif
)",
                        kernel);
}

protocol::Macros MacroProbe::definedIn(std::string_view written) {
    protocol::Macros macros = protocol::macrosIn(written);
    for (auto& [name, expansion] : macros) {
        if (expansion && expansion->size() >= 2)
            expansion = expansion->substr(1, expansion->size() - 2);
    }
    std::erase_if(macros,
                  [](const auto& macro) { return macro.first == escapedQuotesName && macro.second != "\"a\""; });
    return macros;
}

} // namespace jcl::source
