#pragma once

#include <filesystem>

namespace jcl::system {

/// A temporary folder that only this user can open. The destructor deletes it.
class PrivateFolder {
public:
    /// Throws jcl::Error.
    PrivateFolder();
    PrivateFolder(const PrivateFolder&) = delete;
    PrivateFolder& operator=(const PrivateFolder&) = delete;
    ~PrivateFolder();

    /// Deletes this user's folders whose processes were killed.
    static void removeAbandoned();

    [[nodiscard]] const std::filesystem::path& path() const { return _path; }

private:
    std::filesystem::path _path;
    int _lock = -1; // on the folder, for as long as it is in use
};

} // namespace jcl::system
