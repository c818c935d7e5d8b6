#pragma once

#include <jcl/protocol/NdRange.h>

#include <string>

namespace jcl::test {

/// A seeded kernel, and a launch of it. Its parameters are the buffers a, b and c, a table t, and the numbers n and m.
/// Its text is both OpenCL C and C, since macros make its accesses.
struct RandomKernel {
    static constexpr std::size_t buffers = 4;
    static constexpr std::size_t ints = 1024; ///< In each buffer.

    /// What makes such texts OpenCL C.
    static const char* const openClMacros;

    explicit RandomKernel(unsigned seed);

    std::string name;
    std::string text;
    protocol::NdRange range;
    std::array<std::size_t, buffers> bufferOf{0, 1, 2, 3}; ///< For each pointer.
    int n = 0;
    int m = 0;
};

} // namespace jcl::test
