#include <jcl/executor/BuildOptions.h>

#include <jcl/executor/Building.h>
#include <jcl/source/Options.h>

#include <Poco/RegularExpression.h>
#include <Poco/StringTokenizer.h>
#include <fmt/core.h>

namespace jcl::executor {

void requireHarmless(const std::string& options) {
    static const Poco::RegularExpression harmless(
        R"(-[DUI][\s\S]*|-cl-[\w-]+(=[\w.]+)?|-W[\w-]+(=[\w-]+)?|-[wg]|-O[0-5s]?|-create-library|-enable-link-options)");
    static const Poco::RegularExpression likeAnOption(R"(["']*(@|--?[A-Za-z]).*)");
    const auto require = [](const std::string& option) {
        if (!harmless.match(option))
            throw OptionsError(fmt::format(
                "the build option '{}' is not allowed; there are -D, -U, -I, -cl-..., -W..., -w, -g and -O", option));
    };
    for (const source::Option& option : source::splitOptions(options))
        require(option.text);
    // Drivers differ on quotes, so what they enclose must be harmless as separate words too.
    for (const std::string& word : Poco::StringTokenizer(options, " \t\n\v\f\r")) {
        if (likeAnOption.match(word))
            require(word);
    }
}

} // namespace jcl::executor
