// libjpeg's error handler must not return. This one throws, and the exception unwinds through libjpeg.

#include <jcl/data/Codecs.h>

#include <array>
#include <cstdio>
#include <vector>

#include <jpeglib.h> // after <cstdio>, which it needs

#include <jerror.h>

namespace jcl::data {
namespace {

class JpegDecoder {
public:
    explicit JpegDecoder(const InputFile& file) : _file(file) {
        _state.err = jpeg_std_error(&_errors);
        _errors.error_exit = fail;
        _errors.emit_message = warn;
        _state.client_data = this;
        jpeg_create_decompress(&_state);
    }
    JpegDecoder(const JpegDecoder&) = delete;
    JpegDecoder& operator=(const JpegDecoder&) = delete;
    ~JpegDecoder() { jpeg_destroy_decompress(&_state); }

    Array decode(std::string_view bytes) {
        jpeg_mem_src(&_state, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
        jpeg_read_header(&_state, TRUE);
        _pastHeader = true;
        const std::size_t channels = _state.num_components == 1 ? 1 : 3;
        Array samples({Scalar::UInt8, {_state.image_height, _state.image_width, channels}});
        jpeg_start_decompress(&_state);
        if (_state.out_color_space == JCS_UNKNOWN)
            refusePicture(_file, "its colours are not grey, RGB or CMYK");
        const std::size_t width = _state.output_width;
        std::vector<JSAMPLE> inks(_state.out_color_space == JCS_CMYK ? 4 * width : 0);
        while (_state.output_scanline < _state.output_height) {
            JSAMPLE* const pixels = &samples.as<JSAMPLE>()[_state.output_scanline * width * channels];
            JSAMPROW row = inks.empty() ? pixels : inks.data();
            jpeg_read_scanlines(&_state, &row, 1);
            for (std::size_t i = 0; i < inks.size() / 4 * 3; ++i) // CMYK is stored inverted: 255 is no ink
                pixels[i] = static_cast<JSAMPLE>((inks[(i / 3 * 4) + (i % 3)] * inks[(i / 3 * 4) + 3] + 127) / 255);
        }
        jpeg_finish_decompress(&_state);
        return samples;
    }

private:
    static void fail(j_common_ptr state) {
        const InputFile& file = static_cast<JpegDecoder*>(state->client_data)->_file;
        if (state->err->msg_code == JWRN_JPEG_EOF)
            file.fail("is truncated");
        std::array<char, JMSG_LENGTH_MAX> message{};
        state->err->format_message(state, message.data());
        refusePicture(file, message.data());
    }

    /// libjpeg only warns of damaged pixels, and makes up the rest. Oddities of the header do no harm.
    static void warn(j_common_ptr state, int level) {
        const int code = state->err->msg_code;
        const bool ofPixels = static_cast<JpegDecoder*>(state->client_data)->_pastHeader && code != JWRN_NOT_SEQUENTIAL;
        if (level < 0 && (ofPixels || code == JWRN_JPEG_EOF))
            fail(state);
    }

    const InputFile& _file;
    jpeg_error_mgr _errors = {};
    jpeg_decompress_struct _state = {};
    bool _pastHeader = false;
};

} // namespace

Array decodeJpeg(const InputFile& file, std::string_view bytes) {
    return JpegDecoder(file).decode(bytes);
}

} // namespace jcl::data
