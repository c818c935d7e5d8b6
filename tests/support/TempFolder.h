#pragma once

#include <jcl/system/PrivateFolder.h>

#include <string>

namespace jcl::test {

/// A new empty folder, removed with all that it holds.
class TempFolder : public system::PrivateFolder {
public:
    /// Writes a file, making its folders. Returns its path.
    std::string write(const std::string& name, const std::string& text) const; // NOLINT(modernize-use-nodiscard)
};

/// The bytes of a file.
std::string readFile(const std::string& path);

} // namespace jcl::test
