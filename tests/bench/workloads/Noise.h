#pragma once

#include <cstddef>
#include <cstdint>

namespace jcl::benchmarks {

/// A multiple of 2^-24 in [0, 1) that looks random. `makeNoise` in noise.cl gives the same.
inline float noiseAt(std::size_t index) {
    auto bits = static_cast<std::uint32_t>(index) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    return static_cast<float>(static_cast<std::int32_t>(bits >> 8)) * 0x1p-24F;
}

/// The sum of the first `count` of them, which is exact until it is rounded to a double.
double sumOfNoise(std::size_t count);

/// The relative error of a sum. Throws if it is above `tolerance`.
double expectSum(double found, double exact, double tolerance);

} // namespace jcl::benchmarks
