#pragma once

#include <jcl/Archive.h>
#include <jcl/Export.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

namespace jcl {

/// Which of a buffer's elements a part of a job touches. An immutable value, made by `whole`, `slice`, `perGroup`
/// or `ranges`.
class JCL_API Pattern {
public:
    /// The same as `whole()`.
    Pattern() = default;

    /// Also reads `count` elements on either side, clipped at the buffer's ends.
    [[nodiscard]] Pattern halo(std::size_t count) const;

    /// Also reads `before` elements before and `after` elements after, clipped at the buffer's ends.
    [[nodiscard]] Pattern halo(std::size_t before, std::size_t after) const;

    /// Reads past one end of the buffer, or of a plane, continue at its other end, as with periodic boundaries.
    [[nodiscard]] Pattern wrap() const;

    /// Repeats the pattern in `count` planes that begin `stride` elements apart, as in a structure of arrays. With
    /// `wrap`, planes begin at multiples of `stride`: an offset skips whole planes, and its remainder shifts in each.
    [[nodiscard]] Pattern planes(std::size_t count, std::size_t stride) const;

    /// Shifted by `count` elements.
    [[nodiscard]] Pattern offset(std::ptrdiff_t count) const;

    /// Lets the pattern pass the buffer's ends, where the kernel must touch nothing. Otherwise only the last group may.
    [[nodiscard]] Pattern clip() const;

private:
    friend detail::Internals;
    struct State;

    std::shared_ptr<const State> _state;
};

/// All of the buffer. A job that writes a buffer with this pattern runs unsplit.
JCL_API Pattern whole();

/// Elements [i * count, (i + 1) * count), where i is the global id in the range's last dimension, offset included.
JCL_API Pattern slice(std::size_t count = 1);

/// Elements [g * count, (g + 1) * count), where g is the group id in the range's last dimension.
JCL_API Pattern perGroup(std::size_t count = 1);

/// The numbers in [begin, end).
struct Range {
    std::size_t begin = 0; ///< The first number.
    std::size_t end = 0;   ///< One past the last.
};

/// Any other pattern, such as the rows of a sparse matrix. `function` takes some global ids of the last dimension and
/// returns the elements that they touch, in any order.
///
/// `Grid::submit` calls it for up to 1,024 parts of the range. The pattern keeps the answers, and asks again only for
/// another range, group or size of buffer, so the function must stay valid. It cannot be archived, or combined with
/// `halo`, `wrap`, `planes` or `offset`.
JCL_API Pattern ranges(std::function<std::vector<Range>(Range ids)> function);

} // namespace jcl
