#pragma once

#include <jcl/data/Array.h>

#include <cstddef>
#include <span>
#include <string>

namespace jcl::data {

/// A regular file, open for reading. Every failure is a FileError that names it.
class InputFile {
public:
    explicit InputFile(std::string path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    [[nodiscard]] const std::string& path() const { return _path; }
    [[nodiscard]] std::size_t size() const { return _size; }

    /// Fills all of `destination` from byte `offset` on.
    void read(std::span<std::byte> destination, std::size_t offset) const;

    /// The `count` bytes from `offset` on.
    [[nodiscard]] std::string text(std::size_t offset, std::size_t count) const;

    /// The `count` bytes from `offset` on, as memory that cannot be written. They must exist.
    [[nodiscard]] std::shared_ptr<std::byte> map(std::size_t offset, std::size_t count) const;

    /// The array whose elements begin at `offset`. With `mayMap`, a large one is mapped instead of read.
    [[nodiscard]] Array array(const Layout& layout, std::size_t offset, bool mayMap) const;

    /// Throws FileError with the path and `cause`.
    [[noreturn]] void fail(const std::string& cause) const;

private:
    std::string _path;
    std::size_t _size = 0;
    int _descriptor = -1;
};

} // namespace jcl::data
