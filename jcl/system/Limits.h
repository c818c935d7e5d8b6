#pragma once

#include <cstdint>

namespace jcl::system {

/// The bytes that this process may still take, by `ulimit -v`, `ulimit -d` and its control groups. UINT64_MAX if none
/// of them limits it.
std::uint64_t allowedMemory();

/// Raises the limit on open files as far as this process may.
void allowAllDescriptors();

} // namespace jcl::system
