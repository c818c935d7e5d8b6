#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace jcl::system {

/// At least so many bytes before and after each block belong to no other. Kernels often reach an element past a buffer,
/// which the vendors' allocations forgive.
inline constexpr std::size_t slackBytes = 256;

/// Zeroed memory, aligned for any OpenCL type. Pages of a large block cost nothing until they are touched.
/// Throws jcl::Error if the system refuses.
std::shared_ptr<std::byte> allocateZeros(std::size_t size);

/// The same for a block that may stay untouched, and so may be larger than the machine's memory.
std::shared_ptr<std::byte> allocateUnreserved(std::size_t size);

/// The same for a block of which little will be touched: it gets small pages, and may be larger than the machine's
/// memory.
std::shared_ptr<std::byte> allocateSparse(std::size_t size);

/// memmove, on several threads when that pays.
void copyMemory(std::byte* destination, std::span<const std::byte> source);

/// Whether its page may be written. It changes nothing.
bool isWritable(const std::byte* address);

/// Writes only the pages that differ, so the others may be protected. The two do not overlap.
void copyChanges(std::byte* destination, std::span<const std::byte> source);

/// Repeats the pattern, which is not empty, starting with its byte `phase` (modulo its size).
void fillMemory(std::span<std::byte> destination, std::string_view pattern, std::size_t phase = 0);

/// memcpy for a part of something too large for the caches, which it bypasses.
void streamMemory(std::byte* destination, std::span<const std::byte> source);

} // namespace jcl::system
