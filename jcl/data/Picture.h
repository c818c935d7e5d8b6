#pragma once

#include <jcl/data/Array.h>
#include <jcl/data/InputFile.h>

#include <cstdint>
#include <optional>
#include <string>

namespace jcl::data {

enum class PictureFormat : std::uint8_t { Png, Jpeg, Bmp, Tga };

/// Decodes a picture, upright, to [height, width, channels] of its own uint8 or uint16, or of float32 from 0 to 1.
/// With no `type`, or `channels` 0, it keeps the file's.
Array readPicture(const InputFile& file, std::optional<Scalar> type, std::size_t channels);

/// Throws FileError, naming `path`, unless a picture of that format can hold such an array.
void checkPicture(const std::string& path, PictureFormat format, const Layout& layout);

/// The samples of a picture, for an array that `checkPicture` accepts.
Layout samplesFor(const Layout& layout);

/// Converts the elements of `type` in `source` to the picture's samples from `first` on; floats are clamped to [0, 1].
void toSamples(Scalar type, std::span<const std::byte> source, std::size_t first, Array& picture);

/// The bytes of a picture file, from samples as `samplesFor` lays them out.
std::string encodePicture(PictureFormat format, const Array& samples);

} // namespace jcl::data
