// Any bytes are a WireError, or a message that comes through the wire again unchanged.

#include <jcl/protocol/Wire.h>

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    using namespace jcl::protocol;
    Message message;
    try {
        message = decode(std::as_bytes(std::span(bytes, size)));
    } catch (const WireError&) {
        return 0;
    }
    // The input may pad its numbers, so only the second encoding must equal the first.
    const std::vector<std::byte> encoded = encode(message);
    if (encoded.size() > size || encode(decode(encoded)) != encoded)
        std::abort();
    return 0;
}
