#pragma once

#include <jcl/cli/data/Array.h>
#include <jcl/cli/data/InputFile.h>

#include <cstdint>
#include <string>

namespace jcl::data {

enum class PictureFormat : std::uint8_t { Png, Jpeg, Bmp, Tga };

/// Decodes a picture, upright, to [height, width, channels] of uint8, or of float32 from 0 to 1. With `channels` 0
/// it keeps the file's own.
Array readPicture(const InputFile& file, Scalar type, std::size_t channels);

/// Throws FileError, naming `path`, unless a picture of that format can hold such an array.
void checkPicture(const std::string& path, PictureFormat format, const Layout& layout);

/// The elements of `type` in `source` as a picture's samples; floats are clamped to [0, 1].
void toSamples(Scalar type, std::span<const std::byte> source, std::span<std::uint8_t> samples);

/// The bytes of a picture file, from uint8 samples in a shape that `checkPicture` accepts.
std::string encodePicture(PictureFormat format, const Array& samples);

} // namespace jcl::data
