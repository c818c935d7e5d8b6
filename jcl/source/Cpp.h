#pragma once

#include <jcl/source/SourceFiles.h>

// Running GCC's preprocessor, with none of its own macros and folders, and within limits of time and memory.

namespace jcl::source {

/// The result of one run of cpp.
struct CppResult {
    std::string output; ///< With line markers, and with the directives that define macros.
    std::string messages;
    bool failed = false;
    bool hitLimit = false; ///< cpp was stopped at a limit of time, memory or output.
    std::string root;      ///< The folder that held the copies of the files.
    std::string main;      ///< The path of the file that held the program's text, if any.

    /// A file's name as the user knows it.
    [[nodiscard]] std::string shown(const std::string& path, const SourceFiles& sources) const;
};

/// Preprocesses `preamble` and then the text, on copies of its files. Throws jcl::Error if cpp cannot be started.
CppResult runCpp(const SourceFiles& sources, const std::string& preamble);

/// The files that cpp would include from this machine's own folders, not from the copies.
std::vector<std::string> includedFromDisk(const SourceFiles& sources, const std::string& preamble);

/// Whether the text or its options could name a file.
bool mayInclude(const SourceFiles& sources);

/// A `#line` directive for that file and line. The name does not get into the output through `__FILE__`.
std::string lineDirective(const std::string& file, std::uint64_t line);

} // namespace jcl::source
