#include <jcl/source/Tokens.h>

#include <algorithm>
#include <cctype>

namespace jcl::source {
namespace {

bool inWord(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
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
    if (text.starts_with("\\\n"))
        return 2;
    return std::isspace(static_cast<unsigned char>(text.front())) != 0 ? 1 : 0;
}

std::size_t tokenLength(std::string_view text) {
    if (text.front() == '"' || text.front() == '\'') {
        const std::size_t length = lengthUntil(text, text.front() == '"' ? "\"\n" : "'\n");
        return length + (text.substr(length).starts_with(text.front()) ? 1 : 0);
    }
    return std::max<std::size_t>(std::ranges::find_if_not(text, inWord) - text.begin(), 1);
}

} // namespace

bool Token::isWord() const {
    return inWord(text.front()) && std::isdigit(static_cast<unsigned char>(text.front())) == 0;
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

} // namespace jcl::source
