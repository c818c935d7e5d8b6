// Whatever the other process stores in a ring, both ends stay within their memory, and the reader gives an error or
// messages within its limit, which then meet the wire's checks.

#include <jcl/protocol/Wire.h>
#include <transport/Error.h>
#include <transport/Ring.h>

#include <algorithm>
#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    using namespace jcl::transport;
    constexpr std::size_t capacity = 256;
    constexpr std::size_t mostBytes = 1000;
    std::span input = std::as_bytes(std::span(bytes, size));
    const auto take = [&](std::size_t count) {
        const Bytes taken = input.first(std::min(count, input.size()));
        input = input.subspan(taken.size());
        return taken;
    };
    const auto number = [&](std::size_t width) {
        std::uint64_t value = 0;
        for (const std::byte byte : take(width))
            value = (value << 8) | std::to_integer<std::uint64_t>(byte);
        return value;
    };
    Ring::Header header{};
    std::vector<std::byte> data(2 * capacity);
    const Ring ring{&header, data.data(), capacity};
    RingWriter writer(ring);
    RingReader reader(ring, mostBytes);
    RingWriter::Owners released;

    const auto read = [&] {
        std::size_t total = 0;
        for (const Bytes part : reader.next()) {
            total += part.size();
            try {
                jcl::protocol::decode(std::vector(part.begin(), part.end()));
            } catch (const jcl::protocol::WireError&) { // NOLINT(bugprone-empty-catch): as it should be
            }
        }
        if (total > mostBytes)
            std::abort();
        reader.release();
    };
    const auto damage = [&](std::atomic<std::uint64_t>& count) {
        count = number(1) % 2 == 0 ? number(8) : count + number(2) - 0x8000;
    };
    try {
        while (!input.empty()) {
            switch (number(1) % 6) {
            case 0: {
                const bool isLast = number(1) % 2 == 0;
                writer.add({take(number(2) % (2 * capacity)), {}}, isLast);
                break;
            }
            case 1:
                writer.flush(released);
                break;
            case 2:
                read();
                break;
            case 3:
                damage(header.written);
                break;
            case 4:
                damage(header.read);
                break;
            default:
                data[number(2) % data.size()] = static_cast<std::byte>(number(1));
            }
        }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): the connection would end here
    }
    return 0;
}
