#pragma once

#include <tests/differential/Sequence.h>

namespace jcl::differential {

/// One line, which is the same on every platform.
std::string describe(const Command& command);

/// The kernels that the sequence launches, its memories and its commands.
std::string listingOf(const Sequence& sequence, const std::vector<Kernel>& kernels);

} // namespace jcl::differential
