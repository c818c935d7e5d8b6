#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace jcl::source {

/// Maps the lines of a preprocessed text to the user's files. It stays on the client, so that no file name is sent.
struct LineMap {
    /// From `line` of the text on, the lines are those of `file`, from `fileLine` on. Both count from 1.
    struct Run {
        std::uint64_t line;
        std::string file;
        std::uint64_t fileLine;
    };
    std::vector<Run> runs;
    /// The preprocessor's logs, keyed by the placeholders that stand for them in a device's log.
    std::map<std::string, std::string> logs = {};

    /// As "file:line".
    [[nodiscard]] std::string placeOf(std::uint64_t line) const;

    /// Puts the user's own files and lines into a compiler's log.
    [[nodiscard]] std::string translate(const std::string& log) const;
};

} // namespace jcl::source
