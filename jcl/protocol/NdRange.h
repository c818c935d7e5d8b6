#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace jcl::protocol {

/// A job's work-items. Dimensions past the last have size 1.
struct NdRange {
    using Extent = std::array<std::uint64_t, 3>;

    std::uint64_t dimensions = 1;
    Extent size{1, 1, 1};
    Extent offset{};
    Extent group{}; ///< Zeros until one is given or chosen.

    std::uint64_t cutAlong = 2; ///< The dimension along which the job splits, or else its last, if it has fewer.

    /// The dimension along which the job splits.
    [[nodiscard]] std::uint64_t cut() const { return std::min(cutAlong, dimensions - 1); }
    /// The size of that dimension.
    [[nodiscard]] std::uint64_t steps() const { return size[cut()]; }
    [[nodiscard]] std::uint64_t itemsPerStep() const { return size[(cut() + 1) % 3] * size[(cut() + 2) % 3]; }
    [[nodiscard]] std::uint64_t items() const { return size[0] * size[1] * size[2]; }
    [[nodiscard]] bool hasGroup() const { return group[0] != 0; }
    [[nodiscard]] std::uint64_t groupItems() const { return group[0] * group[1] * group[2]; }
    [[nodiscard]] std::uint64_t groupSteps() const { return hasGroup() ? group[cut()] : 1; }

    bool operator==(const NdRange&) const = default;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & dimensions & size & offset & group & cutAlong;
    }
};

} // namespace jcl::protocol
