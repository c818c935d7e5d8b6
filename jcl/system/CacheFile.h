#pragma once

#include <filesystem>
#include <string>

namespace jcl::system {

/// Makes it, and those above it that are missing, for the user alone: it holds others' source. A failure is not told.
void makeCacheFolder(const std::filesystem::path& folder);

/// Its bytes; none if it cannot be read.
std::string readCached(const std::filesystem::path& path);

/// Replaces the file at once, so that readers see all of it or the old one. If it is new, its folder then keeps the
/// 1,000 newest. A failure leaves things as they were, and is not told.
void saveCached(const std::filesystem::path& path, const std::string& bytes);

} // namespace jcl::system
