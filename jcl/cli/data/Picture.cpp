#include <jcl/cli/data/Picture.h>

#include <jcl/Error.h>
#include <jcl/cli/data/Orientation.h>

#include <fmt/core.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace jcl::data {
namespace {

/// stb counts bytes in an int.
constexpr std::size_t mostBytes = std::size_t{1} << 30;

/// Feeds stb, and notices when it wants more than there is: it would fill a truncated picture with black.
struct Feed {
    std::string_view rest;
    int readAhead = 0; ///< The size of stb's own buffer, the first thing that it fills. That may come up short.
    bool starved = false;

    static int read(void* self, char* destination, int size) {
        Feed& feed = *static_cast<Feed*>(self);
        if (feed.readAhead == 0)
            feed.readAhead = size;
        const auto count = static_cast<int>(feed.rest.copy(destination, static_cast<std::size_t>(size)));
        feed.starved |= count < size && (count == 0 || size != feed.readAhead);
        skip(self, count);
        return count;
    }

    static void skip(void* self, int count) {
        std::string_view& rest = static_cast<Feed*>(self)->rest;
        rest.remove_prefix(std::min(static_cast<std::size_t>(count), rest.size()));
    }

    static int atEnd(void* self) { return static_cast<Feed*>(self)->rest.empty() ? 1 : 0; }
};

template <class Element, class Sample>
Array decode(const InputFile& file, std::size_t channels,
             Sample* (*load)(const stbi_io_callbacks*, void*, int*, int*, int*, int)) {
    if (file.size() > mostBytes)
        file.fail("is too large for a picture");
    const std::string contents = file.text(0, file.size());
    Feed feed{contents};
    const stbi_io_callbacks callbacks{Feed::read, Feed::skip, Feed::atEnd};
    int storedWidth = 0;
    int storedHeight = 0;
    int storedChannels = 0;
    const std::unique_ptr<Sample, decltype(&stbi_image_free)> samples(
        load(&callbacks, &feed, &storedWidth, &storedHeight, &storedChannels, static_cast<int>(channels)),
        stbi_image_free);
    if (feed.starved)
        file.fail("is truncated");
    if (!samples)
        file.fail(fmt::format("cannot be read as a picture ({})", stbi_failure_reason() ? stbi_failure_reason() : ""));

    const auto width = static_cast<std::size_t>(storedWidth);
    const auto height = static_cast<std::size_t>(storedHeight);
    if (channels == 0)
        channels = static_cast<std::size_t>(storedChannels);
    const Orientation turn = Orientation::of(contents);
    Array array({ElementType::of<Element>().scalar,
                 turn.swapAxes ? Shape{width, height, channels} : Shape{height, width, channels}});
    const std::span<Element> elements = array.as<Element>();
    constexpr Element scale = std::is_same_v<Element, float> ? 65535 : 1;
    const Sample* sample = samples.get();
    for (std::size_t row = 0; row < height; ++row) {
        const std::size_t y = turn.mirrorY ? height - 1 - row : row;
        for (std::size_t column = 0; column < width; ++column) {
            const std::size_t x = turn.mirrorX ? width - 1 - column : column;
            const std::size_t pixel = turn.swapAxes ? x * height + y : y * width + x;
            for (Element& element : elements.subspan(pixel * channels, channels))
                element = static_cast<Element>(*sample++) / scale;
        }
    }
    return array;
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

Array readPicture(const InputFile& file, Scalar type, std::size_t channels) {
    if (type == Scalar::UInt8)
        return decode<std::uint8_t>(file, channels, stbi_load_from_callbacks);
    if (type == Scalar::Float)
        return decode<float>(file, channels, stbi_load_16_from_callbacks);
    file.fail(fmt::format("a picture loads as uint8 or float32, not {}", typeName(type)));
}

void checkPicture(const std::string& path, PictureFormat format, const Layout& layout) {
    const auto refuse = [&](std::string_view rule) {
        throw FileError(fmt::format("cannot save {} as {}: {}", layout.text(), path, rule));
    };
    const Shape& shape = layout.shape;
    if (layout.type != Scalar::UInt8 && layout.type != Scalar::Float && layout.type != Scalar::Double)
        refuse("a picture is made from uint8, float32 or float64");
    if (shape.size() != 2 && (shape.size() != 3 || shape[2] > 4))
        refuse("a picture's shape is [height, width] or [height, width, 1 to 4]");
    if (layout.count() == 0)
        refuse("a picture cannot be empty");
    if (shape[0] * shape[1] > mostBytes / 4)
        refuse("a picture has at most 268 million pixels; use .npy");
    if ((format == PictureFormat::Jpeg || format == PictureFormat::Tga) && std::max(shape[0], shape[1]) > 65535)
        refuse("that format has at most 65535 pixels a side; use .png");
}

void toSamples(Scalar type, std::span<const std::byte> source, std::span<std::uint8_t> samples) {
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
    const int channels = shape.size() == 3 ? static_cast<int>(shape[2]) : 1;
    const void* pixels = samples.bytes().data();
    const auto append = [](void* text, void* bytes, int size) {
        static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), static_cast<std::size_t>(size));
    };

    std::string encoded;
    int succeeded = 0;
    switch (format) {
    case PictureFormat::Png:
        succeeded = stbi_write_png_to_func(append, &encoded, width, height, channels, pixels, 0);
        break;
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
