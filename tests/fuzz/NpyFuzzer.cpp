// Any bytes in a .npy file are a jcl::Error, or an array that can be written and read back unchanged.

#include <jcl/Error.h>
#include <jcl/data/Npy.h>
#include <tests/support/TempFolder.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

namespace {

jcl::data::Array arrayIn(const std::string& contents) {
    static const jcl::test::TempFolder folder;
    std::filesystem::remove(folder.path() / "input.npy"); // ext4 flushes a file that is overwritten
    return jcl::data::readNpy(jcl::data::InputFile(folder.write("input.npy", contents)));
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    std::optional<jcl::data::Array> array;
    try {
        array = arrayIn({reinterpret_cast<const char*>(bytes), size});
    } catch (const jcl::Error&) {
        return 0;
    }
    const std::span<const char> elements = array->as<char>();
    jcl::data::Array again = arrayIn(jcl::data::npyHeader(array->layout()).append(elements.data(), elements.size()));
    if (again.layout() != array->layout() || !std::ranges::equal(again.as<char>(), elements))
        std::abort();
    return 0;
}
