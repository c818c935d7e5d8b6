#pragma once

#include <filesystem>
#include <string>

namespace jcl::system {

/// Creates the folder and missing parents with mode 0700, since it holds other people's source. Ignores failures.
void makeCacheFolder(const std::filesystem::path& folder);

/// The file's contents; empty if it cannot be read.
std::string readCached(const std::filesystem::path& path);

/// Replaces the file atomically. If the file is new, all but the 1,000 newest in its folder are deleted. A failure
/// leaves the old file in place, and is not reported.
void saveCached(const std::filesystem::path& path, const std::string& bytes);

} // namespace jcl::system
