#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace jcl::differential {

/// The scalar arguments that every kernel has. Its work-items stand at `x`, `y` and `z` in a box of `w` by `h` by `d`,
/// where they are number `i` of `n`.
struct Scalars {
    std::size_t w = 1, h = 1, d = 1;
    std::size_t shift = 0;
    std::size_t stride = 1; ///< At least 1.
    std::size_t bound = 0;  ///< At most `n`.
    std::size_t rounds = 0;
    std::size_t flag = 0;
    std::size_t salt = 0;

    [[nodiscard]] std::size_t n() const { return w * h * d; }
};

/// A way for a kernel to use one buffer. Its result is defined, at the latest once `after` has run.
struct Pattern {
    enum Trait : unsigned {
        Own = 1,     ///< Touches only element `i`, so two such may be given the same elements.
        Dense = 2,   ///< Writes all of its extent and reads none, if every place in the box has a work-item that stays.
        Atomic = 4,  ///< Needs elements of `uint`.
        Grouped = 8, ///< Depends on the size of a group, which the launch must therefore give.
        List = 16,   ///< Has a counter, `#`, in a parameter of its own.
    };

    /// Statements that read into `v` or write from it. `$` is the pointer, `l` the number of the work-item in its
    /// group, and `g` that of the group.
    std::string_view code;
    std::size_t (*extent)(const Scalars&); ///< It touches no element from this one on.
    unsigned traits = 0;
    /// Statements for a single work-item, in launches just before and after. `after` replaces what depends on the order
    /// of the work-items by whether it is a result that they could give.
    std::string_view before = {};
    std::string_view after = {};

    [[nodiscard]] bool is(Trait trait) const { return (traits & trait) != 0; }
};

const std::vector<Pattern>& readingPatterns();
const std::vector<Pattern>& writingPatterns();

/// Reads in a loop of `rounds`, by which a launch becomes long enough to be split by default.
const Pattern& longPattern();

/// For the counter of a list, whose own pattern uses it.
const Pattern& counterPattern();

} // namespace jcl::differential
