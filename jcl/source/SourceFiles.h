#pragma once

#include <jcl/source/LineMap.h>

#include <map>
#include <string>
#include <vector>

namespace jcl::source {

/// A program as the user gave it, with a copy of each file that it may include on any device. So it means the same
/// after the files have changed, and on another machine. Archives and binaries store it.
struct SourceFiles {
    std::string name; ///< The text's name, for messages.
    std::string text;
    std::string options;
    std::string folder = "/";                      ///< The folder of the text. All paths are absolute and normal.
    std::vector<std::string> searchPath = {};      ///< Where includes are sought, in order.
    std::map<std::string, std::string> files = {}; ///< By their paths.
    /// The program was made in this process, and names a file by a macro, so a device's macros may lead to more files.
    bool mayLackFiles = false;

    /// The total size, which is at most `ProgramSource::maxBytes`.
    [[nodiscard]] std::size_t bytes() const;

    /// Binaries of format 2 hold these fields.
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & name & text & options & folder & searchPath & files;
    }
};

/// Throws FileError if the file cannot be read, is no text or is too long.
std::string readSource(const std::string& path);

/// Copies the files that the text may include. `name` is the text's path, or a name in the working folder. `headers`
/// are texts by name, and take precedence over files. Relative `-I` folders start from `base`. Throws FileError.
SourceFiles collectFiles(const std::string& text, const std::string& name, const std::string& options,
                         const std::map<std::string, std::string>& headers = {}, const std::string& base = {});

/// Adds the files that the text includes after `preamble`. Returns whether any is new. Throws FileError.
bool collectIncluded(SourceFiles& sources, const std::string& preamble);

/// Wraps a text that includes nothing, with `#line` directives that map its lines to the files in `lines`.
SourceFiles withLines(std::string name, std::string_view text, std::string options, const LineMap& lines);

} // namespace jcl::source
