#include <jcl/protocol/Wire.h>

#include <jcl/protocol/WireArchive.h>

#include <fmt/format.h>

namespace jcl::protocol {
namespace {

struct Preamble {
    std::array<char, 4> magic{'J', 'C', 'L', '!'};
    std::uint32_t protocol = version;
};

} // namespace

VersionError::VersionError(std::uint32_t theirs)
    : WireError(fmt::format("it speaks protocol version {} and this program version {}; install the same JCL on both",
                            theirs, version)) {}

std::vector<std::byte> encode(const Message& message) {
    const Preamble preamble;
    std::vector<std::byte> bytes;
    bytes.reserve(256);
    bytes.resize(sizeof preamble);
    std::memcpy(bytes.data(), &preamble, sizeof preamble);
    WireWriter(bytes) & message;
    return bytes;
}

Message decode(std::span<const std::byte> bytes) {
    Preamble preamble{.magic = {}};
    if (bytes.size() >= sizeof preamble)
        std::memcpy(static_cast<void*>(&preamble), bytes.data(), sizeof preamble);
    if (preamble.magic != Preamble().magic)
        throw WireError("it does not speak JCL's protocol");
    if (preamble.protocol != version)
        throw VersionError(preamble.protocol);

    Message message;
    WireReader reader(bytes.subspan(sizeof preamble));
    reader & message;
    reader.finish();
    return message;
}

} // namespace jcl::protocol
