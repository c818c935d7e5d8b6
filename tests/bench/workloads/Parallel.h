#pragma once

#include <jcl/system/Cores.h>

#include <cstddef>
#include <future>
#include <vector>

namespace jcl::benchmarks {

/// Cuts [0, count) into a part for each core, and calls `work(begin, end)` for all at once. Returns when all have.
template <class Work> void onAllCores(std::size_t count, const Work& work) {
    const std::size_t cores = system::allowedCores().size();
    std::vector<std::future<void>> parts;
    parts.reserve(cores);
    for (std::size_t i = 0; i < cores; ++i)
        parts.push_back(std::async(std::launch::async, work, count * i / cores, count * (i + 1) / cores));
    for (std::future<void>& part : parts)
        part.get();
}

} // namespace jcl::benchmarks
