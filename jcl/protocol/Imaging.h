#pragma once

#include <array>
#include <cstdint>

namespace jcl::protocol {

// The values of image and sampler arguments, which travel as their bytes. The constants are OpenCL's.

/// An image whose pixels lie in a buffer, with no gaps.
struct ImageShape {
    std::uint64_t type = 0;
    std::uint64_t channelOrder = 0;
    std::uint64_t channelType = 0;
    std::array<std::uint64_t, 3> size{1, 1, 1}; ///< As in an OpenCL region: an array's layers come last.

    bool operator==(const ImageShape&) const = default;
};

/// The settings of a sampler.
struct SamplerModes {
    std::uint32_t normalized = 0;
    std::uint32_t addressing = 0;
    std::uint32_t filter = 0;
};

} // namespace jcl::protocol
