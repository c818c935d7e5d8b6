#pragma once

#include <jcl/protocol/NdRange.h>

#include <algorithm>

namespace jcl::executor {

/// The properties of a launch that decide which compiled variant of its kernel runs.
///
/// PoCL up to version 5 aborts the process when two variants of one kernel run at once. It reuses the previous launch's
/// variant for any launch whose shape the previous shape `covers`.
struct LaunchShape {
    const void* kernel = nullptr;
    protocol::NdRange part;

    [[nodiscard]] bool covers(const LaunchShape& other) const {
        const auto atZero = [](const protocol::NdRange& range) { return range.offset == protocol::NdRange::Extent(); };
        return kernel == other.kernel && part.group == other.part.group && atZero(part) == atZero(other.part) &&
               std::max(part.size[0], part.size[1]) >= std::max(other.part.size[0], other.part.size[1]) &&
               part.size[2] >= other.part.size[2];
    }
};

} // namespace jcl::executor
