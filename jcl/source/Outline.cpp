#include <jcl/source/Outline.h>

namespace jcl::source {

Outline::Outline(const std::vector<Token>& tokens) {
    readMacros(tokens);
    readFunctions(tokens);
}

void Outline::readMacros(const std::vector<Token>& tokens) {
    for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
        const std::uint32_t directive = tokens[i].directive;
        if (directive == 0 || tokens[i].text != "define" || tokens[i - 1].text != "#")
            continue;
        for (std::size_t j = i + 2; j < tokens.size() && tokens[j].directive == directive; ++j)
            _mentionedBy[tokens[j].text].insert(tokens[i + 1].text);
    }
}

void Outline::readFunctions(const std::vector<Token>& tokens) {
    struct Place {
        int braces = 0;
        int parentheses = 0;
        std::size_t name = SIZE_MAX; // the last word before a parenthesis in this declaration
        std::size_t close = 0;
        bool initializer = false;
    };
    Place place;
    std::vector<Place> conditions; // each branch of an #if starts from the same place
    for (std::size_t i = 1; i < tokens.size(); ++i) {
        const std::string_view text = tokens[i].text;
        if (tokens[i].directive != 0) {
            if (tokens[i - 1].text != "#")
                continue;
            if (text == "if" || text == "ifdef" || text == "ifndef")
                conditions.push_back(place);
            else if (!conditions.empty() && (text == "else" || text == "elif"))
                place = conditions.back();
            else if (!conditions.empty() && text == "endif")
                conditions.pop_back();
            continue;
        }
        const bool outermost = place.braces == 0 && place.parentheses == 0;
        const bool named = place.name != SIZE_MAX && !place.initializer;
        if (outermost && text == "(" && tokens[i - 1].isWord() && !tokens[i - 1].text.starts_with("__attribute"))
            place = {.name = i - 1, .initializer = place.initializer};
        if (place.braces == 0 && place.parentheses == 1 && text == ")" && place.close == 0)
            place.close = i;
        if (outermost && named && (text == "{" || text == ";")) {
            _declarations[place.name] = {place.close, i};
            if (text == "{")
                _functions.insert(tokens[place.name].text);
        }
        if (place.braces > 0 && named && tokens[i].isWord())
            _mentionedBy[text].insert(tokens[place.name].text);
        place.initializer = place.initializer || (outermost && text == "=");
        place.parentheses += static_cast<int>(text == "(") - static_cast<int>(text == ")");
        place.braces += static_cast<int>(text == "{") - static_cast<int>(text == "}");
        if (place.braces <= 0 && (text == ";" || text == "}"))
            place = {};
    }
}

Outline::Names Outline::reaching(Names names) const {
    for (std::vector open(names.begin(), names.end()); !open.empty();) {
        const auto found = _mentionedBy.find(open.back());
        open.pop_back();
        if (found == _mentionedBy.end())
            continue;
        for (const std::string_view user : found->second) {
            if (names.insert(user).second)
                open.push_back(user);
        }
    }
    return names;
}

} // namespace jcl::source
