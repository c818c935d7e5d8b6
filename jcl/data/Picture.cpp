#include <jcl/data/Picture.h>

#include <jcl/Error.h>
#include <jcl/data/Codecs.h>
#include <jcl/data/Orientation.h>

#include <fmt/core.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

namespace jcl::data {
namespace {

/// stb counts bytes in an int.
constexpr std::size_t mostBytes = std::size_t{1} << 30;

/// The format is told by the contents and not the name. TGA alone has no signature; its second byte is 0 or 1.
Array decodePicture(const InputFile& file, std::string_view bytes) {
    if (bytes.size() < pngSignature.size())
        file.fail("is truncated");
    if (bytes.starts_with(pngSignature))
        return decodePng(file, bytes);
    if (bytes.starts_with("\xff\xd8"))
        return decodeJpeg(file, bytes);
    if (bytes.starts_with("BM"))
        return decodeBmp(file, bytes);
    if (bytes[1] == 0 || bytes[1] == 1)
        return decodeTga(file, bytes);
    refusePicture(file, "it is no PNG, JPEG, BMP or TGA file");
}

/// A channel of the pixel, as one of `channels`. Grey is Rec. 601 luma, and a missing alpha is opaque.
template <class Sample> Sample channelOf(std::span<const Sample> pixel, std::size_t channel, std::size_t channels) {
    if (channels % 2 == 0 && channel == channels - 1)
        return pixel.size() % 2 == 0 ? pixel.back() : std::numeric_limits<Sample>::max();
    if (pixel.size() < 3)
        return pixel[0];
    return channels >= 3 ? pixel[channel] : static_cast<Sample>((77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) / 256);
}

template <class Element, class Sample> Array convertPicture(Array stored, Orientation turn, std::size_t channels) {
    constexpr Element scale = std::is_same_v<Element, Sample> ? 1 : std::numeric_limits<Sample>::max();
    const std::size_t height = stored.layout().shape[0];
    const std::size_t width = stored.layout().shape[1];
    const std::size_t storedChannels = stored.layout().shape[2];
    if (scale == 1 && channels == storedChannels && !turn.mirrorX && !turn.mirrorY && !turn.swapAxes)
        return stored;
    Array array({ElementType::of<Element>().scalar,
                 turn.swapAxes ? Shape{width, height, channels} : Shape{height, width, channels}});
    const std::span<Element> elements = array.as<Element>();
    const Sample* sample = stored.as<Sample>().data();
    for (std::size_t row = 0; row < height; ++row) {
        const std::size_t y = turn.mirrorY ? height - 1 - row : row;
        for (std::size_t column = 0; column < width; ++column, sample += storedChannels) {
            const std::size_t x = turn.mirrorX ? width - 1 - column : column;
            const std::size_t pixel = turn.swapAxes ? x * height + y : y * width + x;
            for (std::size_t c = 0; c < channels; ++c)
                elements[pixel * channels + c] =
                    static_cast<Element>(channelOf(std::span(sample, storedChannels), c, channels)) / scale;
        }
    }
    return array;
}

Scalar sampleTypeOf(Scalar type) {
    return type == Scalar::UInt16 ? type : Scalar::UInt8;
}

template <class Real> void quantize(std::span<const std::byte> source, std::span<std::uint8_t> samples) {
    for (std::size_t i = 0; i < samples.size(); ++i) {
        Real value = 0;
        std::memcpy(&value, &source[i * sizeof(Real)], sizeof(Real));
        const Real clamped = value > 0 ? std::min<Real>(value, 1) : 0; // NaN is black
        samples[i] = static_cast<std::uint8_t>((static_cast<unsigned>(clamped * 510) + 1) / 2);
    }
}

} // namespace

Array readPicture(const InputFile& file, std::optional<Scalar> type, std::size_t channels) {
    if (file.size() > mostBytes)
        file.fail("is too large for a picture");
    const std::string bytes = file.text(0, file.size());
    Array stored = decodePicture(file, bytes);
    const Scalar own = stored.layout().type;
    if (type && type != own && type != Scalar::Float)
        file.fail(fmt::format("a picture with {}-bit samples loads as {} or float32, not {}", 8 * typeSize(own),
                              typeName(own), typeName(*type)));
    const std::size_t wanted = channels != 0 ? channels : stored.layout().shape[2];
    const auto convert = [&]<class Sample>(Sample /*zero*/) {
        return (type == Scalar::Float
                    ? convertPicture<float, Sample>
                    : convertPicture<Sample, Sample>)(std::move(stored), Orientation::of(bytes), wanted);
    };
    return own == Scalar::UInt16 ? convert(std::uint16_t()) : convert(std::uint8_t());
}

void checkPicture(const std::string& path, PictureFormat format, const Layout& layout) {
    const auto refuse = [&](std::string_view rule) {
        throw FileError(fmt::format("cannot save {} as {}: {}", layout.text(), path, rule));
    };
    const Shape& shape = layout.shape;
    if (layout.type != sampleTypeOf(layout.type) && layout.type != Scalar::Float && layout.type != Scalar::Double)
        refuse("a picture is made from uint8, uint16, float32 or float64");
    if (layout.type == Scalar::UInt16 && format != PictureFormat::Png)
        refuse("that format has 8-bit samples; use .png");
    if (shape.size() != 2 && (shape.size() != 3 || shape[2] > 4))
        refuse("a picture's shape is [height, width] or [height, width, 1 to 4]");
    if (layout.count() == 0)
        refuse("a picture cannot be empty");
    if (shape[0] * shape[1] > mostBytes / 4)
        refuse("a picture has at most 268 million pixels; use .npy");
    if ((format == PictureFormat::Jpeg || format == PictureFormat::Tga) && std::max(shape[0], shape[1]) > 65535)
        refuse("that format has at most 65535 pixels a side; use .png");
}

Layout samplesFor(const Layout& layout) {
    return {sampleTypeOf(layout.type),
            {layout.shape[0], layout.shape[1], layout.shape.size() == 3 ? layout.shape[2] : 1}};
}

void toSamples(Scalar type, std::span<const std::byte> source, std::size_t first, Array& picture) {
    const std::size_t size = typeSize(picture.layout().type);
    const auto samples = picture.as<std::uint8_t>().subspan(first * size, source.size() / typeSize(type) * size);
    if (type == Scalar::Float)
        quantize<float>(source, samples);
    else if (type == Scalar::Double)
        quantize<double>(source, samples);
    else
        std::memcpy(samples.data(), source.data(), samples.size());
}

std::string encodePicture(PictureFormat format, const Array& samples) {
    constexpr int jpegQuality = 95;
    const Shape& shape = samples.layout().shape;
    const auto height = static_cast<int>(shape[0]);
    const auto width = static_cast<int>(shape[1]);
    const auto channels = static_cast<int>(shape[2]);
    const void* pixels = samples.bytes().data();
    const auto append = [](void* text, void* bytes, int size) {
        static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), static_cast<std::size_t>(size));
    };

    std::string encoded;
    int succeeded = 0;
    switch (format) {
    case PictureFormat::Png:
        return encodePng(samples);
    case PictureFormat::Jpeg:
        succeeded = stbi_write_jpg_to_func(append, &encoded, width, height, channels, pixels, jpegQuality);
        break;
    case PictureFormat::Bmp:
        succeeded = stbi_write_bmp_to_func(append, &encoded, width, height, channels, pixels);
        break;
    case PictureFormat::Tga:
        succeeded = stbi_write_tga_to_func(append, &encoded, width, height, channels, pixels);
        break;
    }
    if (succeeded == 0)
        throw FileError(fmt::format("out of memory while encoding {} as a picture", samples.layout().text()));
    return encoded;
}

} // namespace jcl::data
