#pragma once

/// \file
/// Arrays in files. A name's ending gives the format: .npy, a picture, or raw binary. Others are refused.
/// Failures are exceptions under jcl::Error that name the file.

#include <jcl/data/Array.h>
#include <jcl/data/PendingFile.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace jcl::data {

/// The endings besides .bin and .raw, with their dots, that mean raw binary. "" matches a name with no ending.
using RawEndings = std::vector<std::string>;

/// What the caller knows of a file's contents. What the file does not say comes from here, and what it does say must
/// agree, except that a .npy file is converted to `type`, and a picture to float32 and `channels`.
struct Expected {
    std::optional<Scalar> type = {};
    std::optional<Shape> shape = {};
    std::size_t channels = 0;                 ///< 1 to 4, or 0 for any.
    std::optional<std::size_t> freeAxis = {}; ///< The axis of `shape` whose size is taken from the file.
    RawEndings raw = {};
    bool mayMap = false; ///< A large file may give an array that `isReadOnly`, and takes no memory.
};

/// `source(piece, offset)` fills `piece` with an array's bytes from `offset` on.
using Source = std::function<void(std::span<std::byte>, std::size_t)>;

/// Calls `use` with a few MiB at a time of the bytes that `source` gives, in order.
JCL_API void forEachPiece(std::size_t bytes, const Source& source, const Source& use);

/// Whether the name is that of a .npy file or a picture, which give their own type and shape.
JCL_API bool describesItself(const std::string& path);

JCL_API Array load(const std::string& path, const Expected& expected = {});

/// Throws unless the format of `path` can hold such an array.
JCL_API void checkFormat(const std::string& path, const Layout& layout, const RawEndings& raw = {});

/// Writes an array that `source` gives a few MiB at a time, and closes the file. The caller commits it.
JCL_API void write(PendingFile& file, const Layout& layout, const Source& source, const RawEndings& raw = {});

/// Saves an array, whole or not at all.
JCL_API void save(const std::string& path, const Layout& layout, std::span<const std::byte> bytes);

} // namespace jcl::data
