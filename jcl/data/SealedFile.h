#pragma once

/// \file
/// Large files in the form of `protocol::sealed`. Their contents are 8-byte numbers, least byte first, and raw bytes.

#include <jcl/data/InputFile.h>
#include <jcl/data/PendingFile.h>

#include <cstdint>
#include <memory>

struct XXH3_state_s;

namespace jcl::data {

/// A stored format.
struct SealedFormat {
    std::string_view magic; ///< Ends in a dash, the version and a newline.
    std::string_view name;  ///< For messages, such as "saved job".

    /// Whether the file begins like any version of it.
    [[nodiscard]] bool begins(const InputFile& file) const;
};

/// Every failure is a FileError that names the file.
class SealedWriter {
public:
    SealedWriter(const std::string& path, const SealedFormat& format);

    void number(std::uint64_t value);
    void bytes(std::span<const std::byte> bytes);
    /// Its length, and then its bytes.
    void text(std::string_view text);

    /// Waits until the disk has the file, and then gives it its name.
    void commit();

private:
    PendingFile _file;
    std::size_t _checksumAt;
    std::shared_ptr<XXH3_state_s> _checksum;
};

/// Every failure is a FileError that names the file.
class SealedReader {
public:
    /// Checks all of the file.
    SealedReader(const std::string& path, const SealedFormat& format);

    std::uint64_t number();
    /// They are valid as long as the reader is.
    std::span<const std::byte> bytes(std::uint64_t count);
    std::string text();

    [[nodiscard]] std::size_t bytesLeft() const { return _rest.size(); }

    /// Throws unless all has been read.
    void finish() const;

private:
    InputFile _file;
    std::shared_ptr<std::byte> _memory;
    std::span<const std::byte> _rest;
};

} // namespace jcl::data
