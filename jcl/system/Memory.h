#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace jcl::system {

/// The padding before and after each allocated block, at least. Kernels often access an element past a buffer's end,
/// which the vendors' allocations tolerate.
inline constexpr std::size_t slackBytes = 256;

/// The padding of a large block, which takes no memory until it is touched. A whole number of pages on any machine.
inline constexpr std::size_t marginBytes = 64 << 10;

inline constexpr std::size_t hugePageBytes = 2 << 20;

/// The offset at which the next block of that size should start, at most `mostStagger`. If two blocks start alike in
/// huge pages, the CPU sees false dependencies between stores to one and loads from the other, and a stencil is several
/// times slower.
std::size_t staggerFor(std::size_t size);
inline constexpr std::size_t mostStagger = 1 << 20;

/// Zeroed memory, aligned for any OpenCL type. Pages of a large block cost nothing until they are touched.
/// Throws jcl::Error if the system refuses.
std::shared_ptr<std::byte> allocateZeros(std::size_t size);

/// Like `allocateZeros`, for a block that may stay untouched, and so may be larger than the machine's memory.
std::shared_ptr<std::byte> allocateUnreserved(std::size_t size);

/// Like `allocateUnreserved`, but with small pages, for a block of which little will be touched.
std::shared_ptr<std::byte> allocateSparse(std::size_t size);

/// memmove, on several threads when that pays.
void copyMemory(std::byte* destination, std::span<const std::byte> source);

/// Whether the bytes, which are not empty, are all equal.
bool isUniform(std::span<const std::byte> bytes);

/// Whether the page at `address` is writable. Changes nothing.
bool isWritable(const std::byte* address);

/// Copies only the pages that differ, so the other pages may be write-protected. The ranges must not overlap.
void copyChanges(std::byte* destination, std::span<const std::byte> source);

/// Repeats the pattern, which is not empty, starting with its byte `phase` (modulo its size).
void fillMemory(std::span<std::byte> destination, std::string_view pattern, std::size_t phase = 0);

/// memcpy that bypasses the CPU's caches, for a piece of a copy that is too large for them.
void streamMemory(std::byte* destination, std::span<const std::byte> source);

} // namespace jcl::system
