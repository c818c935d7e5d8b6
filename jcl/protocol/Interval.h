#pragma once

#include <algorithm>
#include <cstdint>

namespace jcl::protocol {

/// The numbers in [begin, end): bytes of a buffer, or steps of a range.
struct Interval {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;

    [[nodiscard]] bool empty() const { return end <= begin; }
    [[nodiscard]] std::uint64_t size() const { return empty() ? 0 : end - begin; }
    [[nodiscard]] bool contains(Interval other) const { return begin <= other.begin && other.end <= end; }
    [[nodiscard]] bool overlaps(Interval other) const { return !intersection(other).empty(); }
    [[nodiscard]] Interval intersection(Interval other) const {
        return {std::max(begin, other.begin), std::min(end, other.end)};
    }
    /// The smallest interval that holds both.
    [[nodiscard]] Interval hull(Interval other) const {
        if (empty() || other.empty())
            return empty() ? other : *this;
        return {std::min(begin, other.begin), std::max(end, other.end)};
    }

    bool operator==(const Interval&) const = default;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & begin & end; }
};

} // namespace jcl::protocol
