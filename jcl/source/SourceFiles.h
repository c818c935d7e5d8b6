#pragma once

#include <jcl/source/LineMap.h>

#include <map>
#include <string>
#include <vector>

namespace jcl::source {

/// A program as it was given, with a copy of each file that it may include on any device. So it means the same after
/// the files have changed, and on another machine. Archives and binaries store it.
struct SourceFiles {
    std::string name; ///< Of the text, for messages.
    std::string text;
    std::string options;
    std::string folder = "/";                      ///< In which the text lies. All paths are absolute and normal.
    std::vector<std::string> searchPath = {};      ///< Where includes are sought, in order.
    std::map<std::string, std::string> files = {}; ///< By their paths.
    /// It was made in this process, and names a file by a macro. So a device's macros may yet lead to another file.
    bool mayLackFiles = false;

    /// At most `ProgramSource::maxBytes`.
    [[nodiscard]] std::size_t bytes() const;

    /// Binaries of format 2 hold these fields.
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & name & text & options & folder & searchPath & files;
    }
};

/// Throws FileError if the file cannot be read, is no text or is too long.
std::string readSource(const std::string& path);

/// Copies the files. `name` is the text's path, or stands for one in the working folder. `headers` are texts by name,
/// and come before all files. Throws FileError.
SourceFiles collectFiles(const std::string& text, const std::string& name, const std::string& options,
                         const std::map<std::string, std::string>& headers = {});

/// Adds the files that the text includes after `preamble`. Returns whether any is new. Throws FileError.
bool collectIncluded(SourceFiles& sources, const std::string& preamble);

/// A text that includes nothing, and whose lines are those of other files.
SourceFiles withLines(std::string name, std::string_view text, std::string options, const LineMap& lines);

} // namespace jcl::source
