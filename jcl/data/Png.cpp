// libpng's error handlers must not return. These throw, and the exception unwinds through libpng.

#include <jcl/Error.h>
#include <jcl/data/Codecs.h>

#include <png.h>

#include <array>
#include <bit>

namespace jcl::data {
namespace {

/// libpng's default limits on a picture's size are lower than what JCL may save.
constexpr png_uint_32 mostPngSide = 1U << 28;

struct PngHandles {
    void (*destroy)(png_structpp, png_infopp);
    png_structp png;
    png_infop info = png_create_info_struct(png);

    PngHandles(png_structp made, void (*destroyer)(png_structpp, png_infopp)) : destroy(destroyer), png(made) {
        if (info == nullptr) {
            destroy(&png, nullptr);
            throw std::bad_alloc();
        }
        png_set_user_limits(png, mostPngSide, mostPngSide);
    }
    PngHandles(const PngHandles&) = delete;
    PngHandles& operator=(const PngHandles&) = delete;
    ~PngHandles() { destroy(&png, &info); }
};

struct PngSource {
    const InputFile& file;
    std::string_view rest;

    static void read(png_structp png, png_bytep destination, std::size_t count) {
        PngSource& source = *static_cast<PngSource*>(png_get_io_ptr(png));
        if (source.rest.copy(reinterpret_cast<char*>(destination), count) < count)
            source.file.fail("is truncated");
        source.rest.remove_prefix(count);
    }

    static void fail(png_structp png, png_const_charp message) {
        refusePicture(static_cast<PngSource*>(png_get_error_ptr(png))->file, message);
    }
};

void ignorePngWarning(png_structp /*png*/, png_const_charp /*message*/) {}

void useNativeByteOrder(png_structp png) {
    if constexpr (std::endian::native == std::endian::little)
        png_set_swap(png);
}

} // namespace

Array decodePng(const InputFile& file, std::string_view bytes) {
    PngSource source{file, bytes};
    const PngHandles handles(png_create_read_struct(PNG_LIBPNG_VER_STRING, &source, PngSource::fail, ignorePngWarning),
                             [](png_structpp png, png_infopp info) { png_destroy_read_struct(png, info, nullptr); });
    png_structp png = handles.png;
    png_infop info = handles.info;
    png_set_read_fn(png, &source, PngSource::read);
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT); // an optional chunk may hold the alpha channel
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, reinterpret_cast<png_const_bytep>("acTL"), 1);
    png_read_info(png, info);
    if (png_unknown_chunkp animation = nullptr; png_get_unknown_chunks(png, info, &animation) > 0)
        file.fail("is an animation; save each frame in a file of its own");
    png_set_expand(png);
    useNativeByteOrder(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    const std::size_t height = png_get_image_height(png, info);
    Array samples({png_get_bit_depth(png, info) == 16 ? Scalar::UInt16 : Scalar::UInt8,
                   {height, png_get_image_width(png, info), png_get_channels(png, info)}});
    for (int pass = 0; pass < passes; ++pass) {
        for (std::size_t y = 0; y < height; ++y)
            png_read_row(png, &samples.as<png_byte>()[y * png_get_rowbytes(png, info)], nullptr);
    }
    png_read_end(png, nullptr);
    return samples;
}

std::string encodePng(const Array& samples) {
    constexpr std::array colours{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                 PNG_COLOR_TYPE_RGB_ALPHA};
    const auto fail = [](png_structp /*png*/, png_const_charp message) {
        throw FileError(std::string("cannot encode a PNG file: ") + message);
    };
    const auto append = [](png_structp png, png_bytep bytes, std::size_t count) {
        static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(bytes), count);
    };
    const PngHandles handles(png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignorePngWarning),
                             png_destroy_write_struct);
    png_structp png = handles.png;
    const auto& [type, shape] = samples.layout();
    std::string encoded;
    png_set_write_fn(png, &encoded, append, [](png_structp /*png*/) {});
    png_set_IHDR(png, handles.info, static_cast<png_uint_32>(shape[1]), static_cast<png_uint_32>(shape[0]),
                 type == Scalar::UInt16 ? 16 : 8, colours.at(shape[2] - 1), PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, handles.info);
    useNativeByteOrder(png);
    for (std::size_t y = 0; y < shape[0]; ++y)
        png_write_row(png,
                      reinterpret_cast<png_const_bytep>(&samples.bytes()[y * png_get_rowbytes(png, handles.info)]));
    png_write_end(png, nullptr);
    return encoded;
}

} // namespace jcl::data
