#pragma once

#include <cstdio>
#include <string>

namespace jcl::cli {

/// Keeps standard output for one JSON object. Whatever else this process prints from now on, such as a kernel's
/// printf or a driver's remarks at exit, goes to standard error.
class ReservedOutput {
public:
    ReservedOutput();
    ReservedOutput(const ReservedOutput&) = delete;
    ReservedOutput& operator=(const ReservedOutput&) = delete;
    ~ReservedOutput();

    /// Writes to the real standard output.
    void print(const std::string& text) const;

private:
    std::FILE* _file;
};

} // namespace jcl::cli
