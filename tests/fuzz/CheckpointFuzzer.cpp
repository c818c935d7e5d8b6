// Any bytes in a checkpoint are a jcl::FileError, or a state whose buffers lie within the file.

#include <jcl/cli/job/CheckpointFile.h>
#include <tests/fuzz/SealedInput.h>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    const std::string input(reinterpret_cast<const char*>(bytes), size);
    try {
        const jcl::cli::CheckpointFile file(jcl::test::writeSealed(jcl::cli::checkpointFormat, input));
        if (!jcl::cli::differences(file.identity, file.identity).empty() ||
            jcl::cli::differences(file.identity, {}).empty() != file.identity.empty())
            std::abort();
        for (const auto& [name, contents] : file.buffers) {
            if (input.find(std::string_view(reinterpret_cast<const char*>(contents.data()), contents.size())) ==
                std::string::npos)
                std::abort();
        }
    } catch (const jcl::FileError&) {
        return 0;
    }
    return 0;
}
