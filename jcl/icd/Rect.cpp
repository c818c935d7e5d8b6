#include <jcl/icd/Rect.h>

#include <algorithm>

namespace jcl::icd {

bool Rect::overlaps(const Rect& other) const {
    if (!hull().overlaps(other.hull()))
        return false;
    // Both lists of rows ascend.
    const auto rowOf = [](const Rect& rows, std::uint64_t index) {
        const std::uint64_t begin =
            rows.first + (index % rows.size[1] * rows.pitches[0]) + (index / rows.size[1] * rows.pitches[1]);
        return protocol::Interval{begin, begin + rows.size[0]};
    };
    for (std::uint64_t mine = 0, theirs = 0; std::max(mine, theirs) < size[1] * size[2];) {
        if (rowOf(*this, mine).overlaps(rowOf(other, theirs)))
            return true;
        ++(rowOf(*this, mine).begin < rowOf(other, theirs).begin ? mine : theirs);
    }
    return false;
}

} // namespace jcl::icd
