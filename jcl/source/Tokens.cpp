#include <jcl/source/Tokens.h>

#include <Poco/String.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace jcl::source {
namespace {

bool inWord(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' ||
           static_cast<unsigned char>(letter) >= 0x80;
}

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

std::size_t numberLength(std::string_view text) {
    std::size_t length = 1;
    while (length < text.size() && (inWord(text[length]) || text[length] == '.' ||
                                    (text[length] == '\'' && length + 1 < text.size() && inWord(text[length + 1])) ||
                                    ((text[length] == '+' || text[length] == '-') &&
                                     std::string_view("eEpP").find(text[length - 1]) != std::string_view::npos)))
        ++length;
    return length;
}

/// The length up to the first of `stops` that no backslash escapes.
std::size_t lengthUntil(std::string_view text, std::string_view stops) {
    std::size_t length = 1;
    while (length < text.size() && stops.find(text[length]) == std::string_view::npos)
        length += text[length] == '\\' ? 2 : 1;
    return std::min(length, text.size());
}

std::size_t blankLength(std::string_view text) {
    if (text.starts_with("//"))
        return lengthUntil(text, "\n");
    if (text.starts_with("/*"))
        return std::min(text.find("*/", 2), text.size() - 2) + 2;
    if (const std::size_t end = text.front() == '\\' ? text.find_first_not_of(" \t", 1) : 0;
        end > 0 && end < text.size() && text[end] == '\n')
        return end + 1;
    return std::isspace(static_cast<unsigned char>(text.front())) != 0 ? 1 : 0;
}

/// The length of a C++ raw string, `R"tag(...)tag"`.
std::size_t rawStringLength(std::string_view text) {
    const std::string end = ")" + std::string(text.substr(2, text.find('(') - 2)) + '"';
    const std::size_t at = text.find(end);
    return at == std::string_view::npos ? 1 : at + end.size();
}

std::size_t tokenLength(std::string_view text) {
    if (text.starts_with("R\"") && text.substr(0, 19).find('(') != std::string_view::npos)
        return rawStringLength(text);
    if (text.front() == '"' || text.front() == '\'') {
        const std::size_t length = lengthUntil(text, text.front() == '"' ? "\"\n" : "'\n");
        return length + (text.substr(length).starts_with(text.front()) ? 1 : 0);
    }
    if (isDigit(text.front()) || (text.size() > 1 && text.front() == '.' && isDigit(text[1])))
        return numberLength(text);
    if (inWord(text.front()))
        return std::ranges::find_if_not(text, inWord) - text.begin();
    static constexpr auto signs =
        std::to_array<std::string_view>({"<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
                                         "&&",  "||",  "*=",  "/=", "%=", "+=", "-=", "&=", "^=", "|=", "##", "::"});
    for (const std::string_view sign : signs) {
        if (sign.front() == text.front() && text.starts_with(sign))
            return sign.size();
    }
    return 1;
}

} // namespace

bool Token::isWord() const {
    return inWord(text.front()) && !isDigit(text.front());
}

std::vector<Token> tokenize(std::string_view source) {
    std::vector<Token> tokens;
    std::uint32_t directives = 0;
    std::uint32_t directive = 0;
    bool lineStart = true;
    while (!source.empty()) {
        if (source.front() == '\n') {
            lineStart = true;
            directive = 0;
        }
        std::size_t length = blankLength(source);
        if (length == 0) {
            if (lineStart && source.front() == '#')
                directive = ++directives;
            lineStart = false;
            length = tokenLength(source);
            tokens.push_back({source.substr(0, length), directive});
        }
        source.remove_prefix(length);
    }
    return tokens;
}

std::string withoutSplices(const std::string& source) {
    return Poco::replace(source, "\\\n", "");
}

std::vector<Tokens> passagesOf(Tokens tokens) {
    std::vector<Tokens> passages;
    while (!tokens.empty()) {
        const auto end = std::ranges::find_if(
            tokens, [&](const Token& token) { return token.directive != tokens.front().directive; });
        passages.emplace_back(tokens.begin(), end);
        tokens = tokens.subspan(passages.back().size());
    }
    return passages;
}

std::string_view directiveOf(Tokens passage) {
    return passage.front().directive != 0 && passage.size() > 1 ? passage[1].text : "";
}

std::string Edits::applyTo(const std::string& text) const {
    std::string result;
    const char* done = text.data();
    for (const auto& [begin, edit] : _edits) {
        result.append(done, begin).append(edit.second);
        done = edit.first;
    }
    return result.append(done, text.data() + text.size());
}

} // namespace jcl::source
