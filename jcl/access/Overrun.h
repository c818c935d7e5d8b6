#pragma once

#include <jcl/access/Path.h>

namespace jcl::access {

/// A byte outside the first `size` that the access is sure to touch, counted from where its parameter points. None if
/// no overrun can be proved.
std::optional<Int> overrunOf(LaunchContext& launch, const Access& access, std::uint64_t size);

} // namespace jcl::access
