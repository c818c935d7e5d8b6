#include <jcl/data/DataFile.h>

#include <jcl/Error.h>
#include <jcl/data/Codecs.h>
#include <jcl/data/Conversion.h>
#include <jcl/data/Npy.h>
#include <jcl/data/Picture.h>

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

namespace jcl::data {
namespace {

constexpr std::string_view rawEnding = ".bin";

std::string lowered(std::string text) {
    for (char& letter : text)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return text;
}

std::string endingOf(const std::string& path) {
    return lowered(std::filesystem::path(path).extension());
}

bool isDeclaredRaw(const std::string& path, const RawEndings& raw) {
    return std::ranges::count(raw, endingOf(path), lowered) != 0;
}

/// The ending of the file's format, which is `rawEnding` for all raw binary. An unknown ending is refused, since
/// reading another format as raw binary would silently give nonsense.
std::string formatOf(const std::string& path, const RawEndings& raw) {
    std::string ending = endingOf(path);
    if (ending == rawEnding || ending == ".raw" || isDeclaredRaw(path, raw))
        return std::string(rawEnding);
    if (!describesItself(path))
        throw FileError(fmt::format(
            R"({}: JCL does not read or write {}; use .npy, .png, .jpg, .bmp, .tga, or .bin for raw binary. If this )"
            R"(file is raw binary, with no header, a job file can say "raw": "{}" in its buffer)",
            path, ending.empty() ? "files with no ending" : ending + " files", ending));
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
    const std::string start = file.text(0, std::min(file.size(), pngSignature.size()));
    if ((start == pngSignature || beginsLikeNpy(file)) && !isDeclaredRaw(file.path(), expected.raw))
        file.fail(fmt::format("is a {0} file, and no raw binary; rename it to end in {0}",
                              start == pngSignature ? ".png" : ".npy"));
    if (!expected.type)
        file.fail("is raw binary, which needs a \"type\"");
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
    return file.array(layout, 0, expected.mayMap);
}

Array readConverted(const InputFile& file, const Expected& expected) {
    if (!expected.type || *expected.type == describeNpy(file).layout.type)
        return readNpy(file, expected.mayMap);
    return converted(readNpy(file, true), *expected.type);
}

Array read(const InputFile& file, const std::string& ending, const Expected& expected) {
    try {
        if (ending == ".npy")
            return readConverted(file, expected);
        if (pictureFormat(ending))
            return readPicture(file, expected.type, expected.channels);
        return readRaw(file, expected);
    } catch (const ArgumentError& impossible) {
        file.fail(impossible.what());
    }
}

void append(PendingFile& file, const std::string& bytes) {
    file.append(std::as_bytes(std::span(bytes)));
}

} // namespace

void forEachPiece(std::size_t bytes, const Source& source, const Source& use) {
    std::vector<std::byte> memory(std::min(bytes, std::size_t{8} << 20));
    for (std::size_t offset = 0; offset < bytes; offset += memory.size()) {
        const auto piece = std::span(memory).first(std::min(memory.size(), bytes - offset));
        source(piece, offset);
        use(piece, offset);
    }
}

bool describesItself(const std::string& path) {
    const std::string ending = endingOf(path);
    return ending == ".npy" || pictureFormat(ending);
}

Array load(const std::string& path, const Expected& expected) {
    const InputFile file(path);
    Array array = read(file, formatOf(path, expected.raw), expected);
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

void checkFormat(const std::string& path, const Layout& layout, const RawEndings& raw) {
    if (const auto format = pictureFormat(formatOf(path, raw)))
        checkPicture(path, *format, layout);
}

void write(PendingFile& file, const Layout& layout, const Source& source, const RawEndings& raw) {
    checkFormat(file.path(), layout, raw);
    const std::string ending = formatOf(file.path(), raw);
    if (const auto format = pictureFormat(ending)) {
        Array samples(samplesFor(layout));
        forEachPiece(layout.bytes(), source, [&](std::span<const std::byte> piece, std::size_t offset) {
            toSamples(layout.type, piece, offset / typeSize(layout.type), samples);
        });
        append(file, encodePicture(*format, samples));
    } else {
        if (ending == ".npy")
            append(file, npyHeader(layout));
        forEachPiece(layout.bytes(), source,
                     [&](std::span<const std::byte> piece, std::size_t) { file.append(piece); });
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
