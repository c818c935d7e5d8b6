#include <jcl/source/Definitions.h>

namespace jcl::source {

Definitions::Definitions(Tokens tokens, const std::vector<Option>& options) {
    const auto define = [this](Tokens definition) {
        Outline::Names& words = _words[definition.front().text];
        for (const Token& token : definition.subspan(1))
            words.insert(token.text);
    };
    for (const Option& option : options) {
        if (const std::vector<Token> definition = tokenize(option.value); option.flag == "-D" && !definition.empty())
            define(definition);
    }
    for (const Tokens passage : passagesOf(tokens)) {
        const std::string_view directive = passage.size() > 2 ? directiveOf(passage) : "";
        if (directive == "define")
            define(passage.subspan(2));
        if (directive == "define" || directive == "undef")
            _lastChange[passage[2].text] = passage[2].begin();
    }
}

Outline::Names Definitions::behind(Outline::Names words) const {
    for (std::vector open(words.begin(), words.end()); !open.empty();) {
        const auto found = _words.find(open.back());
        open.pop_back();
        if (found == _words.end())
            continue;
        for (const std::string_view word : found->second) {
            if (words.insert(word).second)
                open.push_back(word);
        }
    }
    return words;
}

bool Definitions::changesAfter(std::string_view name, const char* place) const {
    const auto found = _lastChange.find(name);
    return found != _lastChange.end() && found->second > place;
}

} // namespace jcl::source
