#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace jcl::protocol {

/// The shape of a rectangular copy: its size, and the pitches of its source and its destination.
struct Box {
    /// The bytes from one row to the next, and from one slice to the next.
    using Pitches = std::array<std::uint64_t, 2>;

    std::array<std::uint64_t, 3> size{}; ///< Bytes in a row, rows and slices. Zeros stand for no box.
    Pitches from{};
    Pitches to{};

    [[nodiscard]] bool exists() const { return size[0] != 0; }
    [[nodiscard]] std::uint64_t bytes() const { return size[0] * size[1] * size[2]; }
    /// The pitches of rows that have no gaps.
    [[nodiscard]] Pitches packed() const { return {size[0], size[0] * size[1]}; }

    /// The distance from the box's first byte to its end, with those pitches. Saturates at UINT64_MAX.
    [[nodiscard]] std::uint64_t reach(const Pitches& pitches) const {
        std::uint64_t rows = 0;
        std::uint64_t slices = 0;
        std::uint64_t sum = 0;
        const bool overflows = __builtin_mul_overflow(size[1] - 1, pitches[0], &rows) ||
                               __builtin_mul_overflow(size[2] - 1, pitches[1], &slices) ||
                               __builtin_add_overflow(rows, slices, &sum) || __builtin_add_overflow(sum, size[0], &sum);
        return overflows ? UINT64_MAX : sum;
    }

    /// Calls `visitor(from, to)` for each row, with its offsets in the source and the destination.
    template <class Visitor> void visitRows(Visitor visitor) const {
        for (std::uint64_t slice = 0; slice < size[2]; ++slice) {
            for (std::uint64_t row = 0; row < size[1]; ++row)
                visitor((row * from[0]) + (slice * from[1]), (row * to[0]) + (slice * to[1]));
        }
    }

    void copy(const std::byte* source, std::byte* destination) const {
        visitRows([&](std::uint64_t out, std::uint64_t in) { std::memmove(destination + in, source + out, size[0]); });
    }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & size & from & to; }
};

} // namespace jcl::protocol
