#include <jcl/source/Options.h>

#include <Poco/String.h>
#include <fmt/core.h>

namespace jcl::source {

std::vector<Option> splitOptions(const std::string& options) {
    constexpr std::string_view blanks = " \t\n\v\f\r";
    std::vector<Option> all;
    for (std::size_t at = 0, end = 0; (at = options.find_first_not_of(blanks, end)) != std::string::npos;) {
        const bool takesValue = options.compare(at, 2, "-I") == 0 || options.compare(at, 2, "-D") == 0;
        end = takesValue ? options.find_first_not_of(blanks, at + 2) : at;
        for (end = end == std::string::npos ? at : end;
             end < options.size() && blanks.find(options[end]) == std::string::npos; ++end) {
            const bool opens = options[end] == '"' || options[end] == '\'';
            if (const std::size_t close = opens ? options.find(options[end], end + 1) : end; close != std::string::npos)
                end = close;
        }
        const std::string text = options.substr(at, end - at);
        const std::string value = Poco::trim(text.substr(std::min<std::size_t>(2, text.size())));
        const bool quoted = value.size() > 1 && (value.front() == '"' || value.front() == '\'');
        all.push_back({text, text.substr(0, 2), quoted ? value.substr(1, value.size() - 2) : value});
    }
    return all;
}

std::string directivesOf(const std::string& options) {
    std::string text;
    for (const Option& option : splitOptions(options)) {
        const std::size_t sign = option.value.find('=');
        if (option.flag == "-D")
            text += fmt::format("#define {} {}\n", option.value.substr(0, sign),
                                sign == std::string::npos ? "1" : option.value.substr(sign + 1));
    }
    return text;
}

} // namespace jcl::source
