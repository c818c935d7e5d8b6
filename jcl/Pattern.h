#pragma once

#include <jcl/Archive.h>
#include <jcl/Export.h>

#include <cstddef>
#include <memory>

namespace jcl {

/// Which of a buffer's elements a part of a job touches. An immutable value, made by `whole`, `slice` or `perGroup`.
class JCL_API Pattern {
public:
    /// The same as `whole()`.
    Pattern() = default;

    /// Also reads `count` elements on either side, clipped at the buffer's ends.
    [[nodiscard]] Pattern halo(std::size_t count) const;

    /// Also reads so many elements before and after, clipped at the buffer's ends.
    [[nodiscard]] Pattern halo(std::size_t before, std::size_t after) const;

    /// Shifted by `count` elements.
    [[nodiscard]] Pattern offset(std::ptrdiff_t count) const;

    /// May run past the buffer's ends, where the kernel touches nothing. Otherwise only the last work-group may.
    [[nodiscard]] Pattern clip() const;

private:
    friend detail::Access;
    struct State;

    std::shared_ptr<const State> _state;
};

/// All of the buffer. Written, it keeps the job unsplit.
JCL_API Pattern whole();

/// Elements [i * count, (i + 1) * count), where i is the global id in the range's last dimension, offset included.
JCL_API Pattern slice(std::size_t count = 1);

/// Elements [g * count, (g + 1) * count), where g is the group id in the range's last dimension.
JCL_API Pattern perGroup(std::size_t count = 1);

} // namespace jcl
