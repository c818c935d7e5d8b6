// Whatever the other process stores in a ring, both ends stay within their memory, and the reader gives an error or
// messages within its limit, which then meet the wire's checks.

#include <jcl/protocol/Wire.h>
#include <transport/Error.h>
#include <transport/Ring.h>

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    using namespace jcl::transport;
    constexpr std::size_t capacity = 256;
    constexpr std::size_t mostBytes = 1000;
    FuzzedDataProvider input(bytes, size);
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
        count = input.ConsumeBool() ? input.ConsumeIntegral<std::uint64_t>()
                                    : count + input.ConsumeIntegral<std::int16_t>();
    };
    try {
        while (input.remaining_bytes() > 0) {
            switch (input.ConsumeIntegralInRange(0, 5)) {
            case 0:
                writer.add(
                    {input.ConsumeBytes<std::byte>(input.ConsumeIntegralInRange<std::size_t>(0, 2 * capacity)), {}},
                    input.ConsumeBool());
                break;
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
                data[input.ConsumeIntegralInRange<std::size_t>(0, data.size() - 1)] =
                    std::byte{input.ConsumeIntegral<std::uint8_t>()};
            }
        }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): the connection would end here
    }
    return 0;
}
