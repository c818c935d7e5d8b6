#pragma once

#include <string>
#include <vector>

namespace jcl::source {

/// One build option. The value of -I or -D may stand after a space, and in quotes.
struct Option {
    std::string text;
    std::string flag; ///< The first two letters.
    std::string value;
};

std::vector<Option> splitOptions(const std::string& options);

/// The options -D as `#define` lines.
std::string directivesOf(const std::string& options);

} // namespace jcl::source
