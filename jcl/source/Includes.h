#pragma once

#include <jcl/source/LineMap.h>

#include <map>
#include <string>

namespace jcl::source {

/// A program that needs no file.
struct Expanded {
    std::string text;
    std::string options; ///< Without -I.
    LineMap lines;
};

/// Throws FileError if the file cannot be read, is no text or is too long.
std::string readSource(const std::string& path);

/// Puts the included files in place. One that is missing becomes an `#error`, since a condition may exclude it.
/// `name` is the text's path; a quoted include is sought beside it first.
/// `headers` are texts by name, and come before all files. Throws FileError.
Expanded expandIncludes(const std::string& text, const std::string& name, const std::string& options,
                        const std::map<std::string, std::string>& headers = {});

} // namespace jcl::source
