#pragma once

#include <tests/differential/Devices.h>
#include <tests/differential/Sequence.h>

#include <map>

namespace jcl::differential {

/// Runs the commands one after the other, each on its queue. Returns a hash for each that reads back, by its number.
/// Throws `cl::Error` if any fails.
std::map<std::size_t, std::uint64_t> play(const Sequence& sequence, const std::vector<Kernel>& kernels,
                                          Devices& devices);

} // namespace jcl::differential
