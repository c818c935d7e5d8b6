#include <jcl/source/Outline.h>

#include <algorithm>

namespace jcl::source {

std::vector<std::size_t> partnersOf(Tokens tokens) {
    std::vector<std::size_t> partners(tokens.size());
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        partners[i] = i;
        const std::string_view text = tokens[i].directive == 0 ? tokens[i].text : "";
        if (text == "(" || text == "{" || text == "[") {
            open.push_back(i);
        } else if ((text == ")" || text == "}" || text == "]") && !open.empty()) {
            partners[open.back()] = i;
            open.pop_back();
        }
    }
    return partners;
}

Outline::Outline(Tokens tokens) {
    const std::vector<std::size_t> partners = partnersOf(tokens);
    const auto isCalled = [&](std::size_t i) {
        return tokens[i].isWord() && i + 1 < tokens.size() && tokens[i + 1].text == "(" &&
               !tokens[i].text.starts_with("__attribute");
    };
    std::size_t name = tokens.size(); // the last word before a parenthesis in this declaration
    std::size_t first = 0;
    bool initializer = false;
    for (std::size_t i = 0; i < tokens.size(); i = partners[i] + 1) {
        const std::string_view text = tokens[i].directive == 0 ? tokens[i].text : "";
        initializer = initializer || text == "=";
        if (!text.empty() && !initializer && isCalled(i)) {
            first = name < i ? partners[name + 1] + 1 : first; // that was a macro
            name = i;
        }
        if (text != "{" && text != ";")
            continue;
        if (name < i && !initializer) {
            while (tokens[first].directive != 0)
                ++first;
            _uses[tokens[name].text].push_back(
                {name, partners[name + 1], true, text == "{" ? i : 0, first, partners[i]});
            for (std::size_t j = name + 1; j < partners[i]; ++j) {
                _mentionedBy[tokens[j].text].insert(tokens[name].text);
                if (j > i && isCalled(j)) {
                    _uses[tokens[j].text].push_back({j, partners[j + 1]});
                    _calledBy[tokens[j].text].insert(tokens[name].text);
                }
            }
        }
        name = tokens.size();
        first = partners[i] + 1;
        initializer = initializer && text == "{";
    }
    std::erase_if(_uses, [](const auto& function) { return std::ranges::none_of(function.second, &Use::body); });
    const auto isKernel = [](const Token& token) { return token.text == "kernel" || token.text == "__kernel"; };
    const auto declaresKernel = [&](const Use& use) {
        return use.declares && std::any_of(&tokens[use.first], &tokens[use.name], isKernel);
    };
    for (const auto& [function, uses] : _uses) {
        if (std::ranges::any_of(uses, declaresKernel))
            _kernels.insert(function);
    }
}

Outline::Names Outline::spread(const Users& first, const Users& further,
                               const std::function<bool(std::string_view)>& sought) {
    std::vector<std::string_view> open;
    for (const auto& [word, users] : first) {
        if (sought(word))
            open.insert(open.end(), users.begin(), users.end());
    }
    Names names;
    while (!open.empty()) {
        const std::string_view name = open.back();
        open.pop_back();
        if (const auto found = further.find(name); names.insert(name).second && found != further.end())
            open.insert(open.end(), found->second.begin(), found->second.end());
    }
    return names;
}

Outline::Names Outline::reaching(const std::function<bool(std::string_view)>& sought) const {
    return spread(_mentionedBy, _mentionedBy, sought);
}

Outline::Names Outline::calling(const std::function<bool(std::string_view)>& sought, bool called) const {
    return spread(called ? _calledBy : _mentionedBy, _calledBy, sought);
}

} // namespace jcl::source
