#include <jcl/protocol/Seal.h>

#include <jcl/protocol/Bytes.h>

#include <xxhash.h>

namespace jcl::protocol {

std::uint64_t checksumOf(std::string_view contents) {
    return XXH3_64bits(contents.data(), contents.size());
}

std::string sealed(std::string_view magic, const std::string& contents) {
    return std::string(magic) + packed(checksumOf(contents)) + contents;
}

std::optional<std::string_view> unsealed(std::string_view magic, std::string_view bytes) {
    const std::size_t header = magic.size() + sizeof(std::uint64_t);
    if (bytes.size() < header || !bytes.starts_with(magic) ||
        unpacked<std::uint64_t>(bytes.substr(magic.size())) != checksumOf(bytes.substr(header)))
        return std::nullopt;
    return bytes.substr(header);
}

} // namespace jcl::protocol
