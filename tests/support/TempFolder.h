#pragma once

#include <filesystem>
#include <string>

namespace jcl::test {

/// A new empty folder, removed with all that it holds.
class TempFolder {
public:
    TempFolder();
    TempFolder(const TempFolder&) = delete;
    TempFolder& operator=(const TempFolder&) = delete;
    ~TempFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return _path; }

    /// Writes a file, making its folders. Returns its path.
    std::string write(const std::string& name, const std::string& text) const; // NOLINT(modernize-use-nodiscard)

private:
    std::filesystem::path _path;
};

/// The bytes of a file.
std::string readFile(const std::string& path);

} // namespace jcl::test
