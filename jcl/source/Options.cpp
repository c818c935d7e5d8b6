#include <jcl/source/Options.h>

#include <Poco/RegularExpression.h>
#include <Poco/String.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace jcl::source {
namespace {

std::vector<std::string> wordsOf(std::string_view text, bool keepsEscapedQuotes) {
    std::vector<std::string> words(1);
    char quote = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const std::string_view rest = text.substr(i);
        std::string& word = words.back();
        // Elsewhere an apostrophe belongs to a name or to a character constant.
        const bool opensFolder =
            rest.front() == '\'' && (word == "-I" || (word.empty() && words.size() > 1 && words.end()[-2] == "-I"));
        if (rest.starts_with("\\ ") || (rest.starts_with("\\\"") && keepsEscapedQuotes))
            word += text[++i];
        else if (rest.starts_with("\\\""))
            continue;
        else if (rest.front() == quote)
            quote = 0;
        else if (quote == 0 && (rest.front() == '"' || opensFolder))
            quote = rest.front();
        else if (std::isspace(static_cast<unsigned char>(rest.front())) == 0)
            word += rest.front();
        else if (quote != 0)
            word += ' ';
        else if (!word.empty())
            words.emplace_back();
    }
    if (words.back().empty())
        words.pop_back();
    return words;
}

std::string directiveFor(const std::string& flag, const std::string& value) {
    if (flag == "-U")
        return fmt::format("#undef {}\n", value);
    const std::size_t sign = value.find('=');
    // The empty line ends a value whose last letter is a backslash.
    return fmt::format("#define {} {}\n\n", value.substr(0, sign),
                       sign == std::string::npos ? "1" : value.substr(sign + 1));
}

} // namespace

Options::Options(const std::string& text, bool keepsEscapedQuotes) {
    static const auto& needless = *new Poco::RegularExpression(
        R"(-f(no-)?bin-[\w-]+|-save-temps(=.*)?|-g(line-tables-only|line-directives-only|column-info|[0-3])|-profiling)");
    const std::vector<std::string> words = wordsOf(text, keepsEscapedQuotes);
    for (auto word = words.begin(); word != words.end(); ++word) {
        const std::string flag = word->substr(0, 2);
        const bool hasValue = word->size() > 2 || word + 1 != words.end();
        if (hasValue && (flag == "-D" || flag == "-U" || flag == "-I" || *word == "-s")) {
            const std::string value = Poco::trim(word->size() > 2 ? word->substr(2) : *++word);
            if (flag == "-I")
                folders.push_back(value);
            else if (flag != "-s") // -s names the source file for a debugger, in Intel's compiler
                definitions += directiveFor(flag, value);
        } else if (!needless.match(*word)) {
            forCompiler.push_back(*word);
        }
    }
}

bool Options::has(std::string_view option) const {
    return std::ranges::count(forCompiler, option) != 0;
}

bool Options::isCxx() const {
    return std::ranges::any_of(forCompiler, [](const std::string& word) {
        return word == "clc++" || Poco::toLower(word).starts_with("-cl-std=clc++");
    });
}

std::string Options::compilerText() const {
    return fmt::to_string(fmt::join(forCompiler, " "));
}

} // namespace jcl::source
