#pragma once

#include <algorithm>
#include <cstdint>

namespace jcl::test {

/// A job of the one kernel that the tests of coherence use. It reads bytes of one buffer and changes bytes of another
/// of the same size; its shape says which.
struct ModelJob {
    enum class Shape : std::uint8_t {
        Slice,    ///< Reads `halo` either side, clipped.
        Wrap,     ///< The same, periodic.
        Planes,   ///< The same, in each half of the buffers.
        Whole,    ///< Reads anywhere.
        Scattered ///< Reads two places that jump about, and writes from the end backwards.
    };
    enum class Mode : std::uint8_t { Out = 1, InOut, Overwrite };

    std::uint64_t first = 0; ///< Its first id.
    std::uint64_t end = 0;
    Mode mode = Mode::InOut;
    std::uint64_t halo = 0;
    Shape shape = Shape::Slice;

    /// The bytes that an id reads, for `side` 0 and 1. `size` is that of a plane.
    [[nodiscard]] std::uint64_t input(std::uint64_t id, int side, std::uint64_t size) const {
        if (shape == Shape::Slice)
            return side == 0 ? id - std::min(id, halo) : std::min(id + halo, size - 1);
        if (shape == Shape::Whole)
            return (id * (7 + side)) % size;
        if (shape == Shape::Scattered)
            return ((id / 50 * 131 * (1 + side)) + (id % 50)) % size;
        return (side == 0 ? id + size - halo : id + halo) % size;
    }

    [[nodiscard]] std::uint64_t output(std::uint64_t id, std::uint64_t size) const {
        return shape == Shape::Scattered ? size - 1 - id : id;
    }

    [[nodiscard]] std::uint64_t planes() const { return shape == Shape::Planes ? 2 : 1; }

    /// Runs one id. `from(index)` gives a byte, and `to(index)` a reference to one.
    template <class From, class To> void run(std::uint64_t id, std::uint64_t bufferSize, From from, To to) const {
        const std::uint64_t size = bufferSize / planes();
        for (std::uint64_t base = 0; base < planes() * size && (mode != Mode::Out || id % 3 != 0); base += size) {
            std::uint8_t& byte = to(base + output(id, size));
            byte = static_cast<std::uint8_t>((mode == Mode::InOut ? byte * 3 : 1) + id +
                                             from(base + input(id, 0, size)) + from(base + input(id, 1, size)));
        }
    }
};

} // namespace jcl::test
