#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>

namespace jcl::benchmarks::spin {

/// Work of any length, with next to no data. Each item is a group of its own, so that it keeps any CPU's cores busy.
inline constexpr std::size_t items = 64;
inline constexpr const char* source = R"(
    kernel void spin(global uint* x, uint turns) {
        uint value = x[get_global_id(0)];
        for (uint i = 0; i < turns; ++i)
            value = rotate(value, 7u) ^ (value * 1664525u + 1013904223u);
        x[get_global_id(0)] = value;
        x[get_global_size(0) + get_global_id(0)] += turns;
    })";

/// The buffer has a word for each item, and then a count for each. They start as zeros.
inline void check(std::span<const std::uint32_t> words, std::uint64_t turns) {
    for (std::size_t i = 0; i < items; ++i) {
        if (words[i] == 0 || words[i] != words[0] || words[items + i] != static_cast<std::uint32_t>(turns))
            throw std::runtime_error("a kernel's turns were lost, or run twice");
    }
}

} // namespace jcl::benchmarks::spin
