#pragma once

#include <tests/compiler/RandomKernel.h>

#include <span>
#include <vector>

namespace jcl::test {

using Contents = std::array<std::vector<int>, RandomKernel::buffers>;

/// What each buffer holds at first.
Contents firstContents();

/// What a kernel really does, as compiled by a C compiler and run one work-item after another.
struct HostRun {
    struct Access {
        std::size_t item;
        std::uint64_t step; ///< Of the last dimension, from 0.
        std::size_t buffer;
        std::uint64_t begin; ///< In bytes.
        std::uint64_t end;
        bool writes;
    };

    std::vector<Access> accesses; ///< Those within the buffers.
    Contents contents = firstContents();
    bool strays = false;    ///< It also touches what lies outside them.
    bool overflows = false; ///< A signed number does, which OpenCL leaves undefined. Here it wraps around.

    /// Whether one work-item touches what another writes.
    [[nodiscard]] bool races() const;
};

std::vector<HostRun> runOnHost(std::span<const RandomKernel> kernels);

} // namespace jcl::test
