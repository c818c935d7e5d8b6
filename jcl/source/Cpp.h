#pragma once

#include <jcl/source/SourceFiles.h>

// Running GCC's preprocessor, with none of its own macros and folders, and within limits of time and memory.

namespace jcl::source {

/// What a run has printed.
struct CppResult {
    std::string output; ///< With line markers, and with the directives that define macros.
    std::string messages;
    bool failed = false;
    bool ranAway = false; ///< It was stopped at a limit.
    std::string root;     ///< Under which the copies of the files lay.
    std::string main;     ///< The path by which it knew the text, if any.

    /// A file's name as the user knows it.
    [[nodiscard]] std::string shown(const std::string& path, const SourceFiles& sources) const;
};

/// Reads `preamble`, and then the text with the copies of its files. Throws jcl::Error if cpp cannot be started.
CppResult runCpp(const SourceFiles& sources, const std::string& preamble);

/// The files that such a run would read from this machine's own folders.
std::vector<std::string> includedFromDisk(const SourceFiles& sources, const std::string& preamble);

/// Whether the text or its options could name a file.
bool mayInclude(const SourceFiles& sources);

/// Gives the next line that place. The name does not get into the output through `__FILE__`.
std::string lineDirective(const std::string& file, std::uint64_t line);

} // namespace jcl::source
