#include <jcl/compiler/loop/PragmaLine.h>

#include <algorithm>

namespace jcl::compiler {

using source::Tokens;

std::string textOf(Tokens tokens) {
    return tokens.empty() ? "" : std::string(tokens.front().begin(), tokens.back().end());
}

std::size_t findOutside(Tokens tokens, std::string_view wanted) {
    int depth = 0;
    int questions = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const std::string_view text = tokens[i].text;
        if (depth == 0 && text == wanted && (text != ":" || questions-- == 0))
            return i;
        questions += depth == 0 && text == "?" ? 1 : 0;
        depth += text == "(" || text == "[" ? 1 : text == ")" || text == "]" ? -1 : 0;
    }
    return tokens.size();
}

Tokens cut(Tokens& tokens, std::string_view separator) {
    const Tokens front = tokens.first(findOutside(tokens, separator));
    tokens = tokens.subspan(std::min(front.size() + 1, tokens.size()));
    return front;
}

Tokens cutModifiers(Tokens& tokens) {
    return findOutside(tokens, ":") < tokens.size() ? cut(tokens, ":") : Tokens();
}

bool PragmaLine::has(std::string_view word) const {
    return std::ranges::count(words, word) != 0;
}

std::vector<PragmaLine> pragmasIn(const std::string& text, std::size_t begin, std::size_t end) {
    const std::vector<source::Token> tokens = source::tokenize(std::string_view(text).substr(begin, end - begin));
    std::vector<PragmaLine> lines;
    for (const Tokens passage : source::passagesOf(tokens)) {
        if (source::directiveOf(passage) != "pragma" || passage.size() <= 3 || passage[2].text != "omp")
            continue;
        PragmaLine line{static_cast<std::size_t>(passage.front().begin() - text.data()),
                        static_cast<std::size_t>(passage.back().end() - text.data()), std::string(passage[3].text),
                        passage.size() > 4 ? std::string(passage[4].text) : ""};
        for (Tokens rest = passage.subspan(3); !rest.empty();) {
            const std::string word(rest[0].text);
            const bool takesList = rest.size() > 1 && rest[1].text == "(";
            rest = rest.subspan(takesList ? 2 : 1);
            if (takesList) {
                const Tokens inside = cut(rest, ")");
                line.clauses.push_back({word, {inside.begin(), inside.end()}, word + "(" + textOf(inside) + ")"});
            } else if (word != ",") {
                line.words.push_back(word);
            }
        }
        lines.push_back(std::move(line));
    }
    return lines;
}

} // namespace jcl::compiler
