#pragma once

#include <jcl/data/SealedFile.h>
#include <jcl/protocol/Seal.h>
#include <tests/support/TempFolder.h>

namespace jcl::test {

/// Writes a fuzzer's input to a file. If it has the format's magic, its checksum is made right, or nearly every input
/// would be refused at once.
inline std::string writeSealed(const data::SealedFormat& format, std::string bytes) {
    static const TempFolder folder;
    const std::size_t header = protocol::sealed(format.magic, "").size();
    if (bytes.size() >= header && bytes.starts_with(format.magic))
        bytes = protocol::sealed(format.magic, bytes.substr(header));
    std::filesystem::remove(folder.path() / "input"); // ext4 flushes a file that is overwritten
    return folder.write("input", bytes);
}

} // namespace jcl::test
