#pragma once

#include <jcl/protocol/Interval.h>

#include <algorithm>
#include <array>
#include <vector>

namespace jcl::protocol {

/// The operator of an atomic whose copies can be combined. Summaries and kernels/merge.cl use these values.
enum class Combiner : std::uint8_t { None, Add, AddFloat, Min, Max, UnsignedMin, UnsignedMax, And, Or, Xor };

/// One kind of element that is merged or combined.
struct MergedElement {
    std::uint64_t width = 0;
    Combiner combiner = Combiner::None;

    /// The bits of the value that the combiner leaves another unchanged with.
    [[nodiscard]] std::uint64_t identity() const {
        const std::uint64_t ones = UINT64_MAX >> (64 - (8 * std::min<std::uint64_t>(width, 8)));
        switch (combiner) {
        case Combiner::Min:
            return ones / 2;
        case Combiner::Max:
            return (ones / 2) + 1;
        case Combiner::UnsignedMin:
        case Combiner::And:
            return ones;
        default:
            return 0;
        }
    }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & width;
        archive.enumeration(combiner, Combiner::Xor);
    }
};

/// How the parts of a launch share a buffer that they write. Unless their writes are proved apart, each device works on
/// a copy, and the copies are put together afterwards.
struct Merging {
    enum class Way : std::uint8_t {
        Proved,
        Merged,   ///< A copy starts with the old contents. The elements that differ from those are taken.
        Combined, ///< A copy starts with the combiner's identity, and is combined with the old contents.
        Appended  ///< A copy is a list that starts empty. The lists are joined.
    };

    /// Bytes that each entry of a list has: entry k has `length` of them at `first + k * stride`, if k < `room`.
    struct Field {
        std::uint64_t first;
        std::uint64_t length;
        std::uint64_t stride;
        std::uint64_t room;
        auto operator<=>(const Field&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
    };

    Way way = Way::Proved;
    MergedElement element = {}; ///< Of a list: its counter.
    Interval bytes = {};        ///< All that may be written, in whole elements.

    std::size_t counterArgument = 0; ///< Of a list: the argument whose buffer has its counter, which is combined.
    std::uint64_t counterAt = 0;
    std::vector<Field> fields = {};

    [[nodiscard]] const char* name() const {
        return std::array{"proved", "merged", "combined", "appended"}.at(static_cast<std::size_t>(way));
    }
};

} // namespace jcl::protocol
