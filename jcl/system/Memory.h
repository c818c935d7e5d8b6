#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace jcl::system {

/// Zeroed memory, aligned for any OpenCL type. Pages of a large block cost nothing until they are touched.
/// Throws jcl::Error if the system refuses.
std::shared_ptr<std::byte> allocateZeros(std::size_t size);

/// memmove, on several threads when that pays.
void copyMemory(std::byte* destination, std::span<const std::byte> source);

/// memcpy for a part of something too large for the caches, which it bypasses.
void streamMemory(std::byte* destination, std::span<const std::byte> source);

} // namespace jcl::system
