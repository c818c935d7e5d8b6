#include <jcl/data/Orientation.h>

#include <cstddef>

namespace jcl::data {
namespace {

using namespace std::string_view_literals;

/// An unsigned number of `size` bytes; 0 beyond the end.
std::size_t numberAt(std::string_view bytes, std::size_t offset, std::size_t size, bool bigEndian) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < size && offset + size <= bytes.size(); ++i)
        value = value << 8U | static_cast<unsigned char>(bytes[offset + (bigEndian ? i : size - 1 - i)]);
    return value;
}

/// The TIFF structure in a JPEG file's Exif segment, or nothing.
std::string_view exifOf(std::string_view file) {
    constexpr std::string_view signature = "Exif\0\0"sv;
    if (!file.starts_with("\xff\xd8"))
        return {};
    for (std::size_t at = 2; at + 4 <= file.size() && file[at] == '\xff';) {
        const std::size_t length = numberAt(file, at + 2, 2, true);
        const std::string_view segment = file.substr(at + 4, length - 2);
        if (file[at + 1] == '\xe1' && segment.starts_with(signature))
            return segment.substr(signature.size());
        at += 2 + length;
    }
    return {};
}

} // namespace

Orientation Orientation::of(std::string_view file) {
    constexpr std::size_t orientationTag = 0x112;
    constexpr std::size_t entrySize = 12;
    const std::string_view exif = exifOf(file);
    const bool bigEndian = exif.starts_with("MM");
    const std::size_t directory = numberAt(exif, 4, 4, bigEndian);
    for (std::size_t i = 0; i < numberAt(exif, directory, 2, bigEndian); ++i) {
        const std::size_t entry = directory + 2 + i * entrySize;
        if (numberAt(exif, entry, 2, bigEndian) != orientationTag)
            continue;
        const std::size_t code = numberAt(exif, entry + 8, 2, bigEndian);
        return {.mirrorX = code == 2 || code == 3 || code == 7 || code == 8,
                .mirrorY = code == 3 || code == 4 || code == 6 || code == 7,
                .swapAxes = code >= 5 && code <= 8};
    }
    return {};
}

} // namespace jcl::data
