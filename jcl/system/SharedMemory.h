#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

// Memory that a client shares with the executors on its machine. It is one file without a name, in which each buffer
// has a *block*. An executor gets the file once, and maps a block when an instruction first names it.

namespace jcl::system {

/// Some bytes of the file.
struct SharedBlock {
    std::uint64_t offset = 0; ///< No two blocks of a process ever have the same.
    std::uint64_t size = 0;
};

/// The descriptor of this process's file, or -1 if there can be none.
int sharedFile();

/// Like `allocateUnreserved`, in the file. Null if the block is too small to be worth it, or cannot be had.
std::shared_ptr<std::byte> allocateShared(std::size_t size);

/// Like `allocateShared`, with the contents of that private memory, whose pages it frees as it goes.
std::shared_ptr<std::byte> moveToShared(std::span<std::byte> memory);

/// The block that holds an address, and the offset in it.
std::optional<std::pair<SharedBlock, std::uint64_t>> findShared(const std::byte* address);

/// Whether this process still has the block at that offset of its file.
bool hasShared(std::uint64_t offset);

/// Maps a block of another process's file, far from all other memory, which a kernel's wild index could otherwise
/// reach. Throws jcl::Error.
std::shared_ptr<std::byte> mapShared(int file, SharedBlock block);

/// Call before touching many bytes of any memory. If it is shared, it gets huge pages, which Linux by default gives
/// such memory only on request. A first touch is then four times as fast, and the other processes' touches are free.
void preferHugePages(std::span<const std::byte> bytes);

} // namespace jcl::system
