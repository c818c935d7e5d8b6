#pragma once

#include <algorithm>
#include <cstddef>

namespace jcl::differential {

/// The bytes from `begin` up to `end`.
struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;

    [[nodiscard]] std::size_t size() const { return end - begin; }
    [[nodiscard]] bool overlaps(Span other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
    bool operator==(const Span&) const = default;
};

} // namespace jcl::differential
