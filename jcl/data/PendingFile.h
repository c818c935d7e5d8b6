#pragma once

#include <jcl/Export.h>

#include <cstddef>
#include <span>
#include <string>

namespace jcl::data {

/// A file that appears whole or not at all: it is written under a hidden name in the same folder until `commit`.
/// Every failure is a FileError that names it.
class JCL_API PendingFile {
public:
    /// Throws unless `path` can be written. A file that it replaces keeps its permissions, and a link its target.
    explicit PendingFile(std::string path);
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;

    /// Removes what was not committed.
    ~PendingFile();

    [[nodiscard]] const std::string& path() const { return _path; }

    /// The absolute path with links resolved, so that two names for one file compare equal.
    [[nodiscard]] const std::string& target() const { return _target; }

    /// Where it lies until it is committed.
    [[nodiscard]] const std::string& temporary() const { return _temporary; }

    void append(std::span<const std::byte> bytes);

    /// Replaces bytes that have been appended.
    void overwrite(std::size_t offset, std::span<const std::byte> bytes);

    /// Adds zeros up to that size, with room for them on the disk.
    void extendTo(std::size_t size);

    /// Waits until the disk has all that was written.
    void flush();

    /// Ends the writing. A network file system may only now report a full disk.
    void close();

    /// Closes the file and gives it its name.
    void commit();

    /// Removes the hidden files that killed processes have left in a folder.
    static void removeAbandoned(const std::string& folder);

private:
    [[noreturn]] void fail(const std::string& cause) const;

    std::string _path;
    std::string _target;
    std::string _temporary;
    int _descriptor = -1;
    int _lock = -1; ///< Held while the hidden file exists, to show that it is not abandoned.
};

} // namespace jcl::data
