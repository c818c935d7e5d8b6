#pragma once

/// \file
/// The formats of pictures. Each decoder takes a file and all its `bytes`, and gives its samples as they are stored:
/// [height, width, 1 to 4] of uint8 or uint16, from the top left. It throws FileError rather than return only some.

#include <jcl/data/Array.h>
#include <jcl/data/InputFile.h>

#include <string>
#include <string_view>

namespace jcl::data {

inline constexpr std::string_view pngSignature = "\x89PNG\r\n\x1a\n";

Array decodePng(const InputFile& file, std::string_view bytes);
Array decodeJpeg(const InputFile& file, std::string_view bytes);
Array decodeBmp(const InputFile& file, std::string_view bytes);
Array decodeTga(const InputFile& file, std::string_view bytes);

/// From [height, width, 1 to 4] of uint8 or uint16.
std::string encodePng(const Array& samples);

/// Throws FileError, which says that the file is not a valid picture, and why.
[[noreturn]] inline void refusePicture(const InputFile& file, const std::string& cause) {
    file.fail("cannot be read as a picture (" + cause + ")");
}

} // namespace jcl::data
