#pragma once

#include <jcl/protocol/RangeTable.h>

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace jcl::protocol {

/// The least and the greatest of a buffer's signed integers, in each block of it.
class ValueBounds {
public:
    using Extremes = std::array<std::int64_t, 2>;

    /// The encoded bounds of the bytes, read as integers of `width` bytes.
    static std::string of(std::span<const std::byte> bytes, std::uint64_t width);

    /// `encoded` is what `of` gave for a buffer of `size` bytes.
    ValueBounds(std::string encoded, std::uint64_t size) : _encoded(std::move(encoded)), _size(size) {}

    /// The extremes of the blocks that these bytes lie in. The least is above the greatest if they have no integer.
    [[nodiscard]] Extremes within(Interval bytes) const;

private:
    std::string _encoded;
    std::uint64_t _size;
};

/// Says that a call reads buffers at indices that it loads from others, as from a mesh or a sparse matrix.
struct Indirection {
    /// A buffer of indices, which the call only reads.
    struct Source {
        std::size_t argument;
        std::uint64_t width;
    };
    using Bounds = std::vector<std::shared_ptr<const ValueBounds>>;
    using Tables = std::map<std::size_t, std::shared_ptr<const RangeTable>>;

    std::vector<Source> sources;
    /// Gives, by argument, the bytes that the call can read if the sources have these bounds. A bound may be null.
    std::function<Tables(const Bounds&)> narrow;
};

} // namespace jcl::protocol
