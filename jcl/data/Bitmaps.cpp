// BMP and TGA, which have no checksums and no more than 8 bits a sample. stb decodes them; the variants that it
// misreads are converted or refused first.

#include <jcl/data/Codecs.h>

#include <stb_image.h>

#include <algorithm>
#include <memory>

namespace jcl::data {
namespace {

/// Feeds stb, and notices when it wants more than there is: it would fill a truncated picture with black.
struct StbInput {
    std::string_view rest;
    int readAhead = 0; ///< The size of stb's own buffer, the first thing that it fills. That may come up short.
    bool truncated = false;

    static int read(void* self, char* destination, int size) {
        StbInput& input = *static_cast<StbInput*>(self);
        if (input.readAhead == 0)
            input.readAhead = size;
        const auto count = static_cast<int>(input.rest.copy(destination, static_cast<std::size_t>(size)));
        input.truncated |= count < size && (count == 0 || size != input.readAhead);
        skip(self, count);
        return count;
    }

    static void skip(void* self, int count) {
        std::string_view& rest = static_cast<StbInput*>(self)->rest;
        rest.remove_prefix(std::min(static_cast<std::size_t>(count), rest.size()));
    }

    static int atEnd(void* self) { return static_cast<StbInput*>(self)->rest.empty() ? 1 : 0; }
};

Array decodeWithStb(const InputFile& file, std::string_view bytes) {
    StbInput input{bytes};
    const stbi_io_callbacks callbacks{StbInput::read, StbInput::skip, StbInput::atEnd};
    int width = 0;
    int height = 0;
    int channels = 0;
    const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> decoded(
        stbi_load_from_callbacks(&callbacks, &input, &width, &height, &channels, 0), stbi_image_free);
    if (input.truncated)
        file.fail("is truncated");
    if (!decoded)
        refusePicture(file, stbi_failure_reason() ? stbi_failure_reason() : "");
    Array samples(
        {Scalar::UInt8,
         {static_cast<std::size_t>(height), static_cast<std::size_t>(width), static_cast<std::size_t>(channels)}});
    std::copy_n(decoded.get(), samples.bytes().size(), samples.as<stbi_uc>().begin());
    return samples;
}

/// A field of the header, little-endian.
std::size_t headerField(const InputFile& file, std::size_t offset, std::size_t size) {
    std::size_t value = 0;
    for (const std::string field = file.text(offset, size); size > 0; --size)
        value = value << 8U | static_cast<unsigned char>(field[size - 1]);
    return value;
}

/// Converts an OS/2 bitmap's header and palette to the Windows form, since stb would lose the last four colours.
std::string asWindowsBitmap(const InputFile& file, std::string_view bytes) {
    constexpr std::size_t oldPalette = 26;
    constexpr std::size_t newPalette = 54;
    const std::size_t pixels = headerField(file, 10, 4);
    if (pixels < oldPalette || pixels > bytes.size())
        file.fail("is truncated");
    const std::size_t depth = headerField(file, 24, 2);
    const std::size_t colours = depth <= 8 ? std::min((pixels - oldPalette) / 3, std::size_t{1} << depth) : 0;
    std::string result = "BM";
    for (const std::size_t word : Shape{0, 0, newPalette + (4 * colours), 40, headerField(file, 18, 2),
                                        headerField(file, 20, 2), headerField(file, 22, 4)}) {
        for (const unsigned shift : {0, 8, 16, 24})
            result += static_cast<char>(word >> shift);
    }
    result.resize(newPalette);
    for (std::size_t i = 0; i < colours; ++i)
        result.append(bytes.substr(oldPalette + (3 * i), 3)).push_back('\0');
    return result.append(bytes.substr(pixels));
}

} // namespace

Array decodeBmp(const InputFile& file, std::string_view bytes) {
    constexpr std::size_t os2HeaderSize = 12;
    return headerField(file, 14, 4) == os2HeaderSize ? decodeWithStb(file, asWindowsBitmap(file, bytes))
                                                     : decodeWithStb(file, bytes);
}

Array decodeTga(const InputFile& file, std::string_view bytes) {
    constexpr std::size_t rightToLeft = 0x10;
    constexpr std::size_t interleaved = 0xc0;
    const std::size_t descriptor = headerField(file, 17, 1);
    if ((descriptor & interleaved) != 0)
        refusePicture(file, "its rows are interleaved");
    if (headerField(file, 1, 1) != 0 && headerField(file, 3, 2) != 0)
        refusePicture(file, "its palette does not begin with colour 0");
    Array samples = decodeWithStb(file, bytes);
    const std::size_t width = samples.layout().shape[1];
    const std::size_t channels = samples.layout().shape[2];
    for (std::size_t y = 0; (descriptor & rightToLeft) != 0 && y < samples.layout().shape[0]; ++y) {
        const auto pixel = [&](std::size_t x) { return samples.bytes().subspan((y * width + x) * channels, channels); };
        for (std::size_t x = 0; x < width / 2; ++x)
            std::ranges::swap_ranges(pixel(x), pixel(width - 1 - x));
    }
    return samples;
}

} // namespace jcl::data
