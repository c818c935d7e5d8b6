#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jcl::source {

/// Where the lines of a program's one text came from. `#line` would do, but not every driver obeys it.
struct LineMap {
    /// From `line` of the text on, the lines are those of `file`, from `fileLine` on. Both count from 1.
    struct Run {
        std::uint64_t line;
        std::string file;
        std::uint64_t fileLine;
    };
    std::vector<Run> runs;

    /// As "file:line".
    [[nodiscard]] std::string placeOf(std::uint64_t line) const;

    /// Puts the user's own files and lines into a compiler's log.
    [[nodiscard]] std::string translate(const std::string& log) const;
};

} // namespace jcl::source
