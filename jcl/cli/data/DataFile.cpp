#include <jcl/cli/data/DataFile.h>

#include <jcl/Error.h>
#include <jcl/cli/data/Npy.h>
#include <jcl/cli/data/Picture.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

namespace jcl::data {
namespace {

/// Taken for bare elements, these would give nonsense and no error.
constexpr auto foreignEndings = std::to_array<std::string_view>(
    {".avif", ".csv", ".exr", ".gif", ".gz",  ".h5",  ".hdf5", ".heic", ".json", ".mat",  ".nc",   ".npz", ".parquet",
     ".pgm",  ".pkl", ".pnm", ".ppm", ".svg", ".tif", ".tiff", ".tsv",  ".txt",  ".webp", ".xlsx", ".zip"});

std::string anyEndingOf(const std::string& path) {
    std::string ending = std::filesystem::path(path).extension();
    for (char& letter : ending)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return ending;
}

std::string endingOf(const std::string& path) {
    std::string ending = anyEndingOf(path);
    if (std::ranges::find(foreignEndings, ending) != foreignEndings.end())
        throw FileError(fmt::format("{}: JCL does not read or write {} files; use .npy, .png, .jpg, .bmp, .tga, or "
                                    ".bin for raw binary",
                                    path, ending));
    return ending;
}

std::optional<PictureFormat> pictureFormat(const std::string& ending) {
    if (ending == ".png")
        return PictureFormat::Png;
    if (ending == ".jpg" || ending == ".jpeg" || ending == ".jfif")
        return PictureFormat::Jpeg;
    if (ending == ".bmp")
        return PictureFormat::Bmp;
    if (ending == ".tga")
        return PictureFormat::Tga;
    return std::nullopt;
}

Array readRaw(const InputFile& file, const Expected& expected) {
    if (!expected.type)
        file.fail("does not end in .npy, .png, .jpg, .bmp or .tga, so it is raw binary, which needs a \"type\"");
    Layout layout{*expected.type, expected.shape.value_or(Shape{1})};
    if (!expected.shape || expected.freeAxis) {
        std::size_t& size = layout.shape[expected.freeAxis.value_or(0)];
        size = 1;
        const std::size_t step = std::max<std::size_t>(layout.bytes(), 1);
        size = (file.size() + step - 1) / step;
    }
    if (file.size() != layout.bytes())
        file.fail(fmt::format("is {}: {} needs {} bytes, and it has {}",
                              file.size() < layout.bytes() ? "truncated" : "too long", layout.text(), layout.bytes(),
                              file.size()));
    Array array(layout);
    file.read(array.bytes(), 0);
    return array;
}

Array read(const InputFile& file, const std::string& ending, const Expected& expected) {
    try {
        if (ending == ".npy")
            return readNpy(file);
        if (pictureFormat(ending))
            return readPicture(file, expected.type.value_or(Scalar::UInt8), expected.channels);
        return readRaw(file, expected);
    } catch (const ArgumentError& impossibleSize) {
        file.fail(impossibleSize.what());
    }
}

/// Calls `use` with each piece of the array and the index of its first element.
template <class Use> void forEachPiece(const Layout& layout, const Source& source, const Use& use) {
    const std::size_t total = layout.bytes();
    std::vector<std::byte> memory(std::min(total, std::size_t{8} << 20));
    for (std::size_t offset = 0; offset < total; offset += memory.size()) {
        const auto piece = std::span(memory).first(std::min(memory.size(), total - offset));
        source(piece, offset);
        use(piece, offset / typeSize(layout.type));
    }
}

void append(PendingFile& file, const std::string& bytes) {
    file.append(std::as_bytes(std::span(bytes)));
}

} // namespace

bool describesItself(const std::string& path) {
    const std::string ending = anyEndingOf(path);
    return ending == ".npy" || pictureFormat(ending);
}

Array load(const std::string& path, const Expected& expected) {
    const InputFile file(path);
    Array array = read(file, endingOf(path), expected);
    const Layout& found = array.layout();
    Layout wanted{expected.type.value_or(found.type), expected.shape.value_or(found.shape)};
    if (expected.freeAxis) {
        if (found.shape.size() != wanted.shape.size())
            file.fail(fmt::format("holds {}, not a shape of length {}", found.text(), wanted.shape.size()));
        wanted.shape[*expected.freeAxis] = found.shape[*expected.freeAxis];
    }
    if (found != wanted)
        file.fail(fmt::format("holds {}, not {}", found.text(), wanted.text()));
    const std::size_t channels = found.shape.size() == 3 ? found.shape[2] : found.shape.size() == 2 ? 1 : 0;
    if (expected.channels != 0 && channels != expected.channels)
        file.fail(fmt::format("holds {}, not [height, width, {}]", found.text(), expected.channels));
    return array;
}

void checkFormat(const std::string& path, const Layout& layout) {
    if (const auto format = pictureFormat(endingOf(path)))
        checkPicture(path, *format, layout);
}

void write(PendingFile& file, const Layout& layout, const Source& source) {
    checkFormat(file.path(), layout);
    const std::string ending = endingOf(file.path());
    if (const auto format = pictureFormat(ending)) {
        Array samples({Scalar::UInt8, layout.shape});
        forEachPiece(layout, source, [&](std::span<const std::byte> piece, std::size_t first) {
            toSamples(layout.type, piece,
                      samples.as<std::uint8_t>().subspan(first, piece.size() / typeSize(layout.type)));
        });
        append(file, encodePicture(*format, samples));
    } else {
        if (ending == ".npy")
            append(file, npyHeader(layout));
        forEachPiece(layout, source, [&](std::span<const std::byte> piece, std::size_t) { file.append(piece); });
    }
    file.close();
}

void save(const std::string& path, const Layout& layout, std::span<const std::byte> bytes) {
    if (bytes.size() != layout.bytes())
        throw ArgumentError(fmt::format("cannot save {} bytes as {} in {}", bytes.size(), layout.text(), path));
    PendingFile file(path);
    write(file, layout, [&](std::span<std::byte> piece, std::size_t offset) {
        std::ranges::copy(bytes.subspan(offset, piece.size()), piece.begin());
    });
    file.commit();
}

} // namespace jcl::data
