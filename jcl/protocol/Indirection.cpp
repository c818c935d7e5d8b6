#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Indirection.h>

#include <bit>
#include <cstring>
#include <limits>

namespace jcl::protocol {
namespace {

using Extremes = ValueBounds::Extremes;
constexpr Extremes none{INT64_MAX, INT64_MIN};

/// A block that straddles a cut widens the halo, so blocks are small, but no more than 65,536.
std::uint64_t blockBytesOf(std::uint64_t size) {
    return std::max<std::uint64_t>(256, std::bit_ceil(size) >> 16);
}

template <class Integer> Extremes extremesOf(std::span<const std::byte> bytes) {
    Integer least = std::numeric_limits<Integer>::max();
    Integer most = std::numeric_limits<Integer>::min();
    for (std::size_t at = 0; at + sizeof(Integer) <= bytes.size(); at += sizeof(Integer)) {
        Integer value = 0;
        std::memcpy(&value, &bytes[at], sizeof value);
        least = std::min(least, value);
        most = std::max(most, value);
    }
    return least <= most ? Extremes{least, most} : none;
}

} // namespace

std::string ValueBounds::of(std::span<const std::byte> bytes, std::uint64_t width) {
    constexpr std::array finders{extremesOf<std::int8_t>, extremesOf<std::int16_t>, extremesOf<std::int32_t>,
                                 extremesOf<std::int64_t>};
    const std::uint64_t block = blockBytesOf(bytes.size());
    std::string encoded;
    for (std::size_t at = 0; at < bytes.size(); at += block)
        encoded += packed(finders.at(std::countr_zero(width))(bytes.subspan(at, std::min(block, bytes.size() - at))));
    return encoded;
}

Extremes ValueBounds::within(Interval bytes) const {
    const std::uint64_t block = blockBytesOf(_size);
    Extremes all = none;
    bytes = bytes.intersection({0, _size});
    for (std::uint64_t i = bytes.begin / block; !bytes.empty() && i * block < bytes.end; ++i) {
        const auto [least, most] = unpacked<Extremes>(std::string_view(_encoded).substr(i * sizeof all));
        all = {std::min(all[0], least), std::max(all[1], most)};
    }
    return all;
}

} // namespace jcl::protocol
