// NumPy saved the .npy fixtures, most of them from arange(24).reshape(2, 3, 4), and Pillow the pictures, but
// for twelve-bits.png, palette.png and os2.bmp, which were put together from their fields. Each
// orientationN.jpg is stored so that Exif orientation N turns its grey blocks to [[0, 50, 100], [150, 200, 250]].

#include <tests/cli/Checks.h>
#include <tests/support/TempFolder.h>

#include <sys/stat.h>

#include <climits>
#include <cmath>
#include <numeric>

namespace jcl::test {
namespace {

namespace fs = std::filesystem;
using data::Shape;
using testing::ElementsAre;
using testing::HasSubstr;

template <class T> std::vector<T> counting(std::size_t count) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), T{});
    return values;
}

std::string npy(const std::string& dictionary, const std::string& elements = {}) {
    return std::string("\x93NUMPY\1") + '\0' + static_cast<char>(dictionary.size()) + '\0' + dictionary + elements;
}

class DataFile : public testing::Test {
protected:
    [[nodiscard]] std::string at(const std::string& name) const { return fs::path(folder.path()) / name; }

    std::string loadError(const std::string& name, const std::string& bytes, const data::Expected& expected = {}) {
        return errorOf([&] { data::load(folder.write(name, bytes), expected); });
    }

    TempFolder folder;
};

TEST_F(DataFile, EveryFormOfNpyGivesTheSameArray) {
    for (const char* name : {"version1.npy", "version2.npy", "version3.npy", "fortran.npy", "big-endian.npy"}) {
        EXPECT_EQ(data::load(fixture(name)).layout().text(), "float32 [2, 3, 4]") << name;
        EXPECT_EQ(valuesOf<float>(data::load(fixture(name))), counting<float>(24)) << name;
    }
}

TEST_F(DataFile, ReadsUnusualTypesAndShapes) {
    EXPECT_EQ(data::load(fixture("complex.npy")).layout().text(), "float32 [2, 3, 2, 2]");
    EXPECT_EQ(valuesOf<float>(data::load(fixture("complex.npy"))), counting<float>(24));
    EXPECT_EQ(data::load(fixture("scalar.npy")).layout().text(), "int64 []");
    EXPECT_THAT(valuesOf<std::int64_t>(data::load(fixture("scalar.npy"))), ElementsAre(-9007199254740993));
    EXPECT_EQ(data::load(fixture("empty.npy")).layout().text(), "float64 [0, 3]");
    EXPECT_THAT(valuesOf<std::uint8_t>(data::load(fixture("bool.npy"))), ElementsAre(1, 0, 1));
    EXPECT_THAT(valuesOf<std::uint16_t>(data::load(fixture("half.npy"))), ElementsAre(0x3c00, 0xc000));
}

TEST_F(DataFile, TransposesFortranOrderAcrossTiles) {
    for (const Shape& shape : {Shape{71, 59, 67}, Shape{3, 1, 100003}, Shape{1, 9001, 1}}) {
        std::vector<std::int32_t> stored;
        for (std::size_t z = 0; z < shape[2]; ++z)
            for (std::size_t y = 0; y < shape[1]; ++y)
                for (std::size_t x = 0; x < shape[0]; ++x)
                    stored.push_back(static_cast<std::int32_t>((x * shape[1] + y) * shape[2] + z));
        saveValues(at("a.npy"), shape, stored);
        std::string bytes = readFile(at("a.npy"));
        bytes.replace(bytes.find("False"), 5, "True ");
        EXPECT_TRUE(valuesOf<std::int32_t>(data::load(folder.write("a.npy", bytes))) ==
                    counting<std::int32_t>(stored.size()))
            << shape[0];
    }
}

TEST_F(DataFile, SavesTheSameBytesAsNumPy) {
    for (const char* name : {"version1.npy", "scalar.npy", "empty.npy", "half.npy"}) {
        const data::Array array = data::load(fixture(name));
        data::save(at(name), array.layout(), array.bytes());
        EXPECT_EQ(readFile(at(name)), readFile(fixture(name))) << name;
    }
}

TEST_F(DataFile, RefusesNpyCutAnywhere) {
    const std::string whole = readFile(fixture("version2.npy"));
    for (std::size_t size = 0; size < whole.size(); ++size)
        EXPECT_THAT(loadError("cut.npy", whole.substr(0, size)), HasSubstr("cut.npy: is truncated")) << size;
}

TEST_F(DataFile, SaysWhyItCannotReadAnNpy) {
    const auto withShape = [&](const std::string& shape) {
        return loadError("a.npy", npy("{'descr': '<f4', 'fortran_order': False, 'shape': " + shape + "}"));
    };
    EXPECT_THAT(withShape("(1000000000000,)"), HasSubstr("a.npy: is truncated"));
    EXPECT_THAT(withShape("(4294967296, 4294967296)"), HasSubstr("a.npy: float32 [4294967296, 4294967296] is too"));
    EXPECT_THAT(withShape("(-1,)"), HasSubstr("impossible shape"));
    EXPECT_THAT(withShape("(3"), HasSubstr("impossible shape"));
    EXPECT_THAT(loadError("a.npy", npy("{}")), HasSubstr("no 'descr'"));
    EXPECT_THAT(loadError("a.npy", "1,2,3\n4,5,6\n"), HasSubstr("is not a .npy file"));
    EXPECT_THAT(loadError("a.npy", "\x93NUMPY\4 more"), HasSubstr("version 4"));
    EXPECT_THAT(errorOf([] { data::load(fixture("records.npy")); }), HasSubstr("holds records"));
    EXPECT_THAT(errorOf([] { data::load(fixture("strings.npy")); }), HasSubstr("'<U1'"));
    EXPECT_THAT(errorOf([&] { data::load(at("gone.npy")); }), HasSubstr("gone.npy: No such file"));
    EXPECT_THAT(errorOf([&] { data::load(folder.path()); }), HasSubstr("is a folder"));
}

TEST_F(DataFile, AnNpyHasNoMoreDimensionsThanCanBeSaved) {
    const auto withOnes = [&](const std::string& type, int dimensions) {
        std::string dictionary = "{'descr': '" + type + "', 'fortran_order': False, 'shape': (";
        for (int i = 0; i < dimensions; ++i)
            dictionary += "1,";
        return loadError("a.npy", npy(dictionary + ")}", "12345678"));
    };
    EXPECT_EQ(withOnes("<f8", 64), "no error");
    EXPECT_THAT(withOnes("<f8", 65), HasSubstr("a.npy: has 65 dimensions; the most is 64"));
    EXPECT_THAT(withOnes("<c8", 64), HasSubstr("has 65 dimensions"));
}

TEST_F(DataFile, WhatIsExpectedMustAgreeWithTheFile) {
    const std::string bytes = readFile(fixture("version1.npy"));
    EXPECT_EQ(loadError("a.npy", bytes, {Scalar::Float, Shape{2, 3, 4}, 4}), "no error");

    EXPECT_THAT(loadError("a.npy", bytes, {.shape = Shape{4, 3, 2}}), HasSubstr("not float32 [4, 3, 2]"));
    EXPECT_THAT(loadError("a.npy", bytes, {.channels = 3}), HasSubstr("not [height, width, 3]"));
}

TEST_F(DataFile, RawBinaryNeedsATypeAndTheRightLength) {
    const std::vector<std::int32_t> values = counting<std::int32_t>(3'000'000); // more than one piece
    saveValues(at("rows.bin"), {values.size()}, values);
    EXPECT_EQ(fs::file_size(at("rows.bin")), 12'000'000U);
    EXPECT_TRUE(valuesOf<std::int32_t>(data::load(at("rows.bin"), {Scalar::Int32})) == values);
    EXPECT_THAT(loadError("a.bin", "12345678"), HasSubstr("needs a \"type\""));
    EXPECT_THAT(loadError("a.bin", "1234567", {Scalar::Float}), HasSubstr("truncated"));
    EXPECT_THAT(loadError("a.bin", "12345678", {Scalar::Int16, Shape{3}}), HasSubstr("too long"));
    const data::Expected rowsOfFour{.type = Scalar::Int32, .shape = Shape{0, 4}, .freeAxis = 0};
    EXPECT_EQ(data::load(at("rows.bin"), rowsOfFour).layout().text(), "int32 [750000, 4]");
    EXPECT_THAT(loadError("a.bin", std::string(20, 'x'), rowsOfFour), HasSubstr("truncated"));
    EXPECT_THAT(loadError("a.CSV", "1,2\n", {Scalar::Float}), HasSubstr("does not read or write .csv"));
}

TEST_F(DataFile, OnlyBinAndRawAreBare) {
    for (const char* name : {"a.nii", "a.fits", "a.mrc", "a.nxs", "a.dat", "a"}) {
        EXPECT_THAT(loadError(name, "1.5 2.5\n", {Scalar::Float}), HasSubstr("does not read or write")) << name;
        EXPECT_THAT(errorOf([&] { saveValues<float>(at(name), {1}, {1}); }), HasSubstr("does not read or write"));
        EXPECT_EQ(readFile(at(name)), "1.5 2.5\n");
    }
    EXPECT_EQ(loadError("a.RAW", "1234", {Scalar::Float}), "no error");
    const std::string array = readFile(fixture("version1.npy"));
    EXPECT_THAT(loadError("a.bin", array, {Scalar::Float}), HasSubstr("is a .npy file"));
    EXPECT_THAT(loadError("a.raw", readFile(fixture("deep.png")), {Scalar::UInt8}), HasSubstr("is a .png file"));
    EXPECT_EQ(loadError("a.bin", array, {.type = Scalar::Float, .raw = {".bin"}}), "no error");
}

TEST_F(DataFile, SixteenBitPicturesKeepTheirDepth) {
    const std::string path = fixture("twelve-bits.png"); // its gamma and its significant bits must change nothing
    EXPECT_EQ(data::load(path).layout().text(), "uint16 [1, 4, 1]");
    EXPECT_THAT(valuesOf<std::uint16_t>(data::load(path)), ElementsAre(1, 100, 1000, 4095));
    EXPECT_THAT(valuesOf<std::uint16_t>(data::load(path, {.channels = 2})),
                ElementsAre(1, 65535, 100, 65535, 1000, 65535, 4095, 65535));
    EXPECT_THAT(errorOf([&] { data::load(path, {Scalar::UInt8}); }), HasSubstr("as uint16 or float32, not uint8"));
    for (const std::size_t channels : {1, 2, 3, 4}) {
        const auto values = counting<std::uint16_t>(channels * 20 * 30);
        saveValues(at("a.png"), {20, 30, channels}, values);
        EXPECT_EQ(valuesOf<std::uint16_t>(data::load(at("a.png"))), values);
    }
    EXPECT_THAT(errorOf([] { data::checkFormat("a.jpg", {Scalar::UInt16, {2, 2}}); }), HasSubstr("8-bit samples"));
}

TEST_F(DataFile, RefusesSeveralArraysOrFramesInOneFile) {
    const std::string one = readFile(fixture("version2.npy"));
    EXPECT_THAT(loadError("a.npy", one + one), HasSubstr("a.npy: holds several arrays"));
    using namespace std::string_view_literals;
    constexpr std::size_t afterHeader = 33;
    constexpr auto twoFrames = "\0\0\0\10acTL\0\0\0\2\0\0\0\0\xF3\x8D\x93\x70"sv;
    EXPECT_THAT(loadError("a.png", readFile(fixture("palette.png")).insert(afterHeader, twoFrames)),
                HasSubstr("a.png: is an animation"));
}

TEST_F(DataFile, RefusesAPngWithAnyByteDamaged) {
    const std::string whole = readFile(fixture("palette.png"));
    EXPECT_THAT(valuesOf<std::uint8_t>(data::load(fixture("palette.png"))), ElementsAre(1, 2, 3, 7, 4, 5, 6, 255));
    for (std::size_t i = 0; i < whole.size(); ++i) {
        std::string damaged = whole;
        damaged[i] ^= 1;
        EXPECT_THAT(loadError("a.png", damaged), HasSubstr("a.png: ")) << i;
    }
}

TEST_F(DataFile, RefusesAJpegWithAPieceMissing) {
    saveValues(at("a.jpg"), {40, 60, 3}, counting<std::uint8_t>(7200));
    std::string bytes = readFile(at("a.jpg"));
    EXPECT_THAT(loadError("a.jpg", bytes.erase(bytes.size() - 500, 400)), HasSubstr("Corrupt JPEG data"));
}

TEST_F(DataFile, ReadsUnusualPictures) {
    const auto samplesOf = [](const std::string& path) { return valuesOf<std::uint8_t>(data::load(path)); };
    EXPECT_THAT(samplesOf(fixture("os2.bmp")), ElementsAre(7, 254, 1, 7, 0, 255)); // its colours 1 and 255
    EXPECT_THAT(samplesOf(fixture("cyan-cmyk.jpg")), ElementsAre(0, 255, 255));

    saveValues(at("a.tga"), {2, 3, 2}, counting<std::uint8_t>(12));
    std::string tga = readFile(at("a.tga"));
    tga[17] |= 0x10; // right to left
    EXPECT_THAT(samplesOf(folder.write("a.tga", tga)), ElementsAre(4, 5, 2, 3, 0, 1, 10, 11, 8, 9, 6, 7));
    tga[17] |= 0x40;
    EXPECT_THAT(loadError("a.tga", tga), HasSubstr("interleaved"));
    EXPECT_THAT(loadError("a.png", "P5 1 1 65535 \1\2"), HasSubstr("is no PNG, JPEG, BMP or TGA"));
}

TEST_F(DataFile, LosslessPicturesComeBackTheSame) {
    for (const char* name : {"a.png", "a.PNG", "a.tga", "a.bmp"}) {
        for (const std::size_t channels : {3, 4}) {
            const auto values = counting<std::uint8_t>(channels * 5 * 7);
            saveValues(at(name), {5, 7, channels}, values);
            EXPECT_EQ(data::load(at(name)).layout().shape, (Shape{5, 7, channels})) << name;
            EXPECT_EQ(valuesOf<std::uint8_t>(data::load(at(name))), values) << name;
        }
    }
}

TEST_F(DataFile, ConvertsPictures) {
    saveValues<float>(at("a.png"), {1, 5}, {-1, 0.5F, 1, 7, std::nanf("")});
    EXPECT_THAT(valuesOf<std::uint8_t>(data::load(at("a.png"))), ElementsAre(0, 128, 255, 255, 0));
    EXPECT_THAT(valuesOf<float>(data::load(at("a.png"), {Scalar::Float})), ElementsAre(0, 128.0F / 255, 1, 1, 0));
    saveValues<double>(at("a.png"), {1, 1}, {0.2});
    EXPECT_THAT(valuesOf<std::uint8_t>(data::load(at("a.png"), {.channels = 4})), ElementsAre(51, 51, 51, 255));
    EXPECT_THAT(valuesOf<float>(data::load(fixture("deep.png"), {Scalar::Float})), ElementsAre(0, 1.0F / 65535, 1));
    EXPECT_THAT(errorOf([&] { data::load(at("a.png"), {Scalar::Int32}); }), HasSubstr("uint8 or float32, not int32"));
    saveValues<std::uint8_t>(at("a.png"), {1, 1, 4}, {200, 100, 50, 9});
    EXPECT_THAT(valuesOf<std::uint8_t>(data::load(at("a.png"), {.channels = 2})), ElementsAre(124, 9));
    EXPECT_THAT(valuesOf<std::uint8_t>(data::load(at("a.png"), {.channels = 3})), ElementsAre(200, 100, 50));
}

TEST_F(DataFile, TurnsPhotographsUpright) {
    for (int code = 2; code <= 8; ++code) {
        data::Array picture = data::load(fixture("orientation" + std::to_string(code) + ".jpg"));
        ASSERT_EQ(picture.layout().shape, (Shape{16, 24, 1})) << code;
        for (std::size_t block = 0; block < 6; ++block)
            EXPECT_NEAR(picture.as<std::uint8_t>()[block / 3 * 8 * 24 + block % 3 * 8], block * 50, 2) << code;
    }
}

TEST_F(DataFile, RefusesTruncatedPictures) {
    for (const char* name : {"a.png", "a.jpg", "a.jfif", "a.bmp", "a.tga"}) {
        saveValues(at(name), {40, 60, 3}, counting<std::uint8_t>(7200));
        const std::string whole = readFile(at(name));
        EXPECT_EQ(loadError(name, whole), "no error");
        for (const std::size_t size : {std::size_t{0}, whole.size() / 2, whole.size() - 30})
            EXPECT_THAT(loadError(name, whole.substr(0, size)), HasSubstr("is truncated")) << name << size;
    }
    EXPECT_THAT(loadError("a.png", std::string(500, 'x')), HasSubstr("cannot be read as a picture"));
}

TEST_F(DataFile, RefusesArraysThatAreNoPicture) {
    const auto refusal = [](const char* name, Scalar type, const Shape& shape) {
        return errorOf([&] { data::checkFormat(name, {type, shape}); });
    };
    EXPECT_THAT(refusal("a.png", Scalar::Int32, {2, 2}), HasSubstr("made from uint8"));
    EXPECT_THAT(refusal("a.png", Scalar::UInt8, {4}), HasSubstr("shape is"));
    EXPECT_THAT(refusal("a.png", Scalar::UInt8, {2, 2, 5}), HasSubstr("shape is"));
    EXPECT_THAT(refusal("a.png", Scalar::UInt8, {0, 2}), HasSubstr("empty"));
    EXPECT_THAT(refusal("a.png", Scalar::UInt8, {30000, 30000}), HasSubstr("million pixels"));
    EXPECT_THAT(refusal("a.jpg", Scalar::UInt8, {1, 65536}), HasSubstr("65535"));
}

TEST_F(DataFile, AFailedSaveLeavesTheOldFileAlone) {
    const std::string path = folder.write("a.npy", "old");
    const auto failLate = [](std::span<std::byte>, std::size_t offset) {
        if (offset > 0)
            throw DeviceError("lost");
    };
    EXPECT_EQ(errorOf([&] {
                  data::PendingFile file(path);
                  data::write(file, {Scalar::UInt8, {9'000'000}}, failLate);
              }),
              "lost");
    EXPECT_EQ(readFile(path), "old");
    EXPECT_THAT(namesIn(folder.path()), ElementsAre("a.npy"));
}

TEST_F(DataFile, ASaveKeepsLinksAndPermissions) {
    const std::string target = folder.write("target.bin", "old");
    fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink(target, at("link.bin"));
    saveValues<std::uint8_t>(at("link.bin"), {3}, {'n', 'e', 'w'});
    EXPECT_EQ(readFile(target), "new");
    EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(DataFile, ConvertsANpyFileToTheTypeThatIsExpectedOrNamesTheElement) {
    const auto as = [&]<class To, class From>(To /*zero*/, const std::vector<From>& values) {
        saveValues(at("a.npy"), {values.size()}, values);
        return valuesOf<To>(data::load(at("a.npy"), {ElementType::of<To>().scalar}));
    };
    EXPECT_EQ(as(0.0F, std::vector<double>{0.1, -INFINITY}), (std::vector<float>{0.1F, -INFINITY}));
    EXPECT_EQ(as(0, std::vector<std::int64_t>{-7, INT32_MAX}), (std::vector{-7, INT32_MAX}));
    EXPECT_EQ(as(std::uint64_t{}, std::vector<std::int64_t>{INT64_MAX}).front(), std::uint64_t{INT64_MAX});
    EXPECT_THAT(errorOf([&] { as(0.0F, std::vector{1.0, 1e39}); }),
                HasSubstr("a.npy: holds float64 [2], and its element 1 is 1e+39, which float32 cannot hold"));
    for (const double value : {0.5, -1.0, 256.0, static_cast<double>(NAN)})
        EXPECT_THAT(errorOf([&] { as(std::uint8_t{}, std::vector{value}); }), HasSubstr("uint8 cannot hold")) << value;
}

TEST_F(DataFile, RefusesPathsThatCannotBeSavedTo) {
    ASSERT_EQ(::mkfifo(at("pipe").c_str(), 0600), 0);
    const auto refusal = [](const std::string& path) { return errorOf([&] { const data::PendingFile file(path); }); };
    EXPECT_THAT(refusal(at("gone/a.npy")), HasSubstr("its folder does not exist"));
    EXPECT_THAT(refusal(folder.path()), HasSubstr("it is a folder"));
    EXPECT_THAT(refusal(at("pipe")), HasSubstr("not a regular file"));
    EXPECT_THAT(refusal(at(std::string(300, 'x'))), HasSubstr("too long"));

    std::string deep = "gone";
    while (deep.size() < PATH_MAX - 3)
        deep += "/x";
    EXPECT_THAT(refusal(deep), HasSubstr("too long")); // only once it is absolute
}

} // namespace
} // namespace jcl::test
