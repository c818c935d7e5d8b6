#pragma once

#include <cstdint>
#include <filesystem>

namespace jcl::system {

/// The bytes that this process may still take, by `ulimit -v`, `ulimit -d` and its control groups. UINT64_MAX if none
/// of them limits it.
std::uint64_t allowedMemory();

/// The lowest memory limit of this process's control groups and their parents. Reads `proc` and `sys` under `root`.
std::uint64_t limitOfGroups(const std::filesystem::path& root);

/// Raises the limit on open files as far as this process may.
void allowAllDescriptors();

} // namespace jcl::system
