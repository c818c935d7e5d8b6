#include <jcl/source/ElementFunctions.h>

#include <jcl/Error.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace jcl::source {
namespace {

constexpr std::string_view objectWord = "jcl_object";
constexpr std::string_view cachedWord = "jcl_cached";
constexpr std::string_view foldWord = "jcl_fold";

std::string textOf(Tokens tokens) {
    std::string text;
    for (const Token& token : tokens)
        text.append(text.empty() || (&token - 1)->end() == token.begin() ? "" : " ").append(token.text);
    return text;
}

int depthChange(const Token& token) {
    if (token.text == "(" || token.text == "[")
        return 1;
    return token.text == ")" || token.text == "]" ? -1 : 0;
}

bool isWorkItemWord(std::string_view word) {
    using namespace std::string_view_literals;
    constexpr std::array words{
        "barrier"sv,           "work_group_barrier"sv,   "get_global_id"sv,      "get_global_size"sv,
        "get_local_id"sv,      "get_local_size"sv,       "get_group_id"sv,       "get_num_groups"sv,
        "get_global_offset"sv, "get_global_linear_id"sv, "get_local_linear_id"sv};
    return std::ranges::count(words, word) != 0;
}

} // namespace

bool ElementFunctions::mayBeIn(const std::string& text) {
    return text.find(objectWord) != std::string::npos || text.find(cachedWord) != std::string::npos;
}

ElementFunctions::ElementFunctions(const std::string& text)
    : _text(text), _tokens(tokenize(text)), _outline(_tokens),
      _functions(
          _outline.calling([](std::string_view word) { return word == objectWord || word == cachedWord; }, false)) {}

bool ElementFunctions::isElementFunction(const Outline::Use& use) const {
    return use.declares && _functions.contains(_tokens[use.name].text);
}

ElementFunctions::Parameter ElementFunctions::parameterOf(Tokens tokens, std::string_view function) {
    Parameter parameter{.name = {}, .text = textOf(tokens), .objectType = {}};
    parameter.cached = std::ranges::count(tokens, cachedWord, &Token::text) != 0;
    int depth = 0;
    for (const Token& token : tokens) {
        if (depth == 0 && token.isWord() && !token.text.starts_with("__attribute"))
            parameter.name = token.text;
        depth += depthChange(token);
    }
    if (std::ranges::count(tokens, objectWord, &Token::text) == 0)
        return parameter;
    const std::size_t count = tokens.size();
    if (count < 5 || tokens[0].text != objectWord || tokens[1].text != "(" || tokens[count - 2].text != ")" ||
        !tokens.back().isWord())
        throw ArgumentError(fmt::format("the parameter '{}' of '{}' should have the form 'jcl_object(TYPE) name'",
                                        parameter.text, function));
    parameter.objectType = textOf(tokens.subspan(2, count - 4));
    return parameter;
}

std::vector<ElementFunctions::Parameter> ElementFunctions::parametersOf(const Outline::Use& use) const {
    const std::string_view function = _tokens[use.name].text;
    std::vector<Parameter> parameters;
    int depth = 0;
    for (std::size_t first = use.name + 2, i = first; i <= use.close; depth += depthChange(_tokens[i++])) {
        if (i == use.close || (depth == 0 && _tokens[i].text == ",")) {
            if (i > first)
                parameters.push_back(parameterOf(Tokens(_tokens).subspan(first, i - first), function));
            first = i + 1;
        }
    }
    return parameters;
}

std::vector<ElementFunctions::Parameter> ElementFunctions::parametersOf(const std::string& function) const {
    const auto uses = _outline.uses().find(function);
    if (uses == _outline.uses().end()) {
        std::vector<std::string_view> names;
        for (const auto& [name, unused] : _outline.uses())
            names.push_back(name);
        throw ArgumentError(fmt::format("the program has no function '{}'; it has: {}", function,
                                        names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
    }
    std::vector<std::vector<Parameter>> found;
    for (const Outline::Use& use : uses->second) {
        if (use.body != 0)
            found.push_back(parametersOf(use));
    }
    if (std::ranges::count(found, found.front()) != std::ssize(found))
        throw ArgumentError(fmt::format("'{}' is defined more than once, with different parameters", function));
    return found.front();
}

void ElementFunctions::remove(const Outline::Use& use, Edits& edits) const {
    for (const Tokens passage : passagesOf(Tokens(_tokens).subspan(use.first, use.last + 1 - use.first))) {
        // Other directives hold beyond the function, and a pragma for a loop cannot stand alone.
        const bool goes = passage.front().directive == 0 ||
                          (directiveOf(passage) == "pragma" && passage.size() > 2 && passage[2].text != "OPENCL");
        for (const Token& token : goes ? passage : Tokens())
            edits.replace(token, "");
    }
}

std::string ElementFunctions::plainText() const {
    Edits edits;
    for (const Token& token : _tokens) {
        if (token.text == cachedWord)
            edits.replace(token, "const __global");
    }
    for (const std::string_view name :
         _outline.calling([](std::string_view word) { return word == objectWord; }, false)) {
        for (const Outline::Use& use :
             _outline.uses().contains(name) ? _outline.uses().at(name) : std::vector<Outline::Use>()) {
            if (use.declares)
                remove(use, edits);
        }
    }
    return edits.applyTo(_text);
}

bool ElementFunctions::isNeeded(const Outline::Use& use, const std::string& function) const {
    const std::string_view name = _tokens[use.name].text;
    if (name != function &&
        !_outline.calling([&](std::string_view word) { return word == name; }, true).contains(function))
        return false;
    const std::vector<Parameter> given = parametersOf(function);
    for (const Parameter& parameter : parametersOf(use)) {
        if (!parameter.objectType.empty() && std::ranges::count(given, parameter) == 0)
            throw ArgumentError(
                fmt::format("it calls '{}', which takes '{}', and has no object of that name and type itself", name,
                            parameter.text));
    }
    return true;
}

void ElementFunctions::adapt(const Outline::Use& use, const Declarations& declarations, Edits& edits) const {
    std::string before;
    for (const Parameter& parameter : parametersOf(use))
        before += parameter.objectType.empty() ? "" : declarations.at(parameter.name);
    edits.replace(_tokens[use.first],
                  fmt::format("{}__attribute__((always_inline)) {}", before, _tokens[use.first].text));
    for (std::size_t i = use.name; i < use.close; ++i) {
        if (_tokens[i].text != objectWord)
            continue;
        const Token& word = _tokens[i];
        int depth = 0;
        do {
            depth += depthChange(_tokens[++i]);
            edits.replace(_tokens[i], "");
        } while (depth > 0);
        edits.replace(word, fmt::format("jcl_object_{} ", _tokens[i + 1].text));
    }
}

void ElementFunctions::nameFolds(Edits& edits) const {
    for (std::size_t i = 0; i + 2 < _tokens.size(); ++i) {
        if (_tokens[i].text == foldWord && _tokens[i + 1].text == "(" && _tokens[i + 2].isWord())
            edits.replace(_tokens[i], fmt::format("jcl_fold_{}", _tokens[i + 2].text));
    }
}

std::string ElementFunctions::textFor(const std::string& function, const Declarations& declarations) const {
    if (_outline.calling(isWorkItemWord, true).contains(function))
        throw ArgumentError(
            "it uses a barrier or a work-item function, and only its first parameter tells its element");
    Edits edits;
    nameFolds(edits);
    for (const auto& [name, uses] : _outline.uses()) {
        for (const Outline::Use& use : uses) {
            if (isElementFunction(use) && isNeeded(use, function))
                adapt(use, declarations, edits);
            else if (isElementFunction(use))
                remove(use, edits);
        }
    }
    return edits.applyTo(_text);
}

} // namespace jcl::source
