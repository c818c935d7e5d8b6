#include <jcl/executor/BuildOptions.h>

#include <jcl/executor/Building.h>

#include <Poco/RegularExpression.h>
#include <Poco/StringTokenizer.h>
#include <fmt/core.h>

namespace jcl::executor {

void requireHarmless(const std::string& options) {
    static const auto& harmless = *new Poco::RegularExpression(
        R"(-(cl|nv|ze)-(?![\w-]*(dump|file|load))[\w-]+(=[\w+,-]+(\.\d+)?)?|-W[\w-]+(=[\w-]+)?|-[wg]|-O[0-5s]?|-m(32|64)|)"
        R"(-f(no-)?(fast-math|inline|unroll-loops|strict-aliasing|signed-zeros|wrapv)|-ffp-contract=\w+|-x clc\+\+|)"
        R"(-create-library|-enable-link-options)");
    const Poco::StringTokenizer words(options, " \t\n\v\f\r", Poco::StringTokenizer::TOK_IGNORE_EMPTY);
    for (auto word = words.begin(); word != words.end(); ++word) {
        const std::string option = *word == "-x" && word + 1 != words.end() ? "-x " + *++word : *word;
        if (!harmless.match(option))
            throw OptionsError(fmt::format(
                "the build option '{}' is not allowed; there are -D, -U, -I, -cl-..., -W..., -w, -g and -O", option));
    }
}

} // namespace jcl::executor
