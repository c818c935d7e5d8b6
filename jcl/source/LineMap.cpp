#include <jcl/source/LineMap.h>

#include <Poco/RegularExpression.h>
#include <Poco/String.h>
#include <fmt/core.h>

#include <algorithm>

namespace jcl::source {

std::string LineMap::placeOf(std::uint64_t line) const {
    const auto next = std::ranges::upper_bound(runs, line, {}, &Run::line);
    if (next == runs.begin())
        return fmt::format("line {}", line);
    return fmt::format("{}:{}", (next - 1)->file, (next - 1)->fileLine + line - (next - 1)->line);
}

std::string LineMap::translate(const std::string& log) const {
    // Drivers give the text any name, but never one that ends in ".h": such names are their own headers.
    static const auto& place = *new Poco::RegularExpression(R"((?<![^\s=])[^\s:=]+(?<!\.h):(\d{1,9})(?=:\d+))");
    std::string translated;
    std::size_t done = 0;
    for (Poco::RegularExpression::MatchVec match; done < log.size() && place.match(log, done, match) > 0;) {
        const std::uint64_t line = std::stoul(log.substr(match[1].offset, match[1].length));
        const bool known = !runs.empty() && line >= runs.front().line;
        const std::size_t end = match[0].offset + match[0].length;
        translated.append(log, done, (known ? match[0].offset : end) - done);
        if (known)
            translated += placeOf(line);
        done = end;
    }
    translated.append(log, done);
    for (const auto& [placeholder, text] : logs)
        Poco::replaceInPlace(translated, placeholder, text);
    return translated;
}

} // namespace jcl::source
