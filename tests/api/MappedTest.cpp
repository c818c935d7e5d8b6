#include <tests/api/LocalGrid.h>
#include <tests/support/TempFolder.h>

namespace jcl::test {
namespace {

using testing::ElementsAre;

class MappedBuffers : public LocalGrid {
protected:
    static std::string bytesOf(const std::vector<int>& values) {
        return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(int)};
    }

    [[nodiscard]] std::string copyOf(const std::string& fixture) const {
        return folder.write(fixture, readFile(JCL_SOURCE_DIR "/tests/cli/fixtures/" + fixture));
    }

    const TempFolder folder;
};

TEST_F(MappedBuffers, PutResultsInTheirFileAtSyncAndAtTheEnd) {
    const std::string path = folder.write("numbers.bin", bytesOf(counting(5000)));
    {
        const auto numbers = Buffer<int>::map(path);
        grid.submit(add(3, numbers));
        numbers.sync();
        EXPECT_TRUE(readFile(path) == bytesOf(counting(5000, 3)));
        grid.submit(add(4, numbers));
    }
    EXPECT_TRUE(readFile(path) == bytesOf(counting(5000, 7)));
}

TEST_F(MappedBuffers, MakeAFileThatIsMissingAndNeverResizeOne) {
    const std::string path = folder.path() / "new.npy";
    grid.submit(add(2, Buffer<int>::map(path, 3)));
    EXPECT_THAT(readFile(path), testing::HasSubstr("'descr': '<i4', 'fortran_order': False, 'shape': (3,)"));
    EXPECT_ERROR(Buffer<int>::map(path, 2), FileError, "has 3 elements, not 2");
    EXPECT_THAT(Buffer<int>::map(path, 3).read(), ElementsAre(2, 2, 2));
    EXPECT_EQ(Buffer<int>::map(folder.write("empty.bin", "")).size(), 0U);
}

TEST_F(MappedBuffers, ReadANpyFileAsWhatItIsOrRefuseIt) {
    const std::vector<float> values = Buffer<float>::map(copyOf("version1.npy")).read();
    ASSERT_EQ(values.size(), 24U);
    EXPECT_EQ(values.back(), 23);
    EXPECT_ERROR(Buffer<int>::map(copyOf("version1.npy")), FileError, "holds float32 [2, 3, 4], not int");
    EXPECT_ERROR(Buffer<std::byte>::map(copyOf("fortran.npy")), FileError, "Fortran order");
    EXPECT_ERROR(Buffer<float>::map(folder.write("x.bin", readFile(copyOf("version1.npy")))), FileError,
                 "is a .npy file");
    EXPECT_ERROR(Buffer<int>::map(folder.write("odd.bin", "12345")), FileError, "no whole number of elements");
    EXPECT_ERROR(Buffer<int>::map(folder.path() / "missing.bin"), FileError, "missing.bin: No such file");
}

} // namespace
} // namespace jcl::test
