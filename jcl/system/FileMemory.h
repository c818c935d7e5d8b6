#pragma once

#include <cstdint>
#include <memory>

// Memory whose pages belong to a file, so that the system can take them back when memory is short.

namespace jcl::system {

/// Maps `size` bytes of a file from `offset` on, with `marginBytes` of other memory on both sides. Writes go to the
/// file. Throws jcl::Error.
std::shared_ptr<std::byte> mapFile(int descriptor, std::uint64_t offset, std::size_t size, bool writable);

/// Opens a new file without a name in $TMPDIR or /var/tmp, for what does not fit in memory. Returns -1 if it cannot.
int openScratchFile();

std::uint64_t machineMemory(bool withSwap);

/// The machine's memory, or less if this process is limited.
std::uint64_t usableMemory();

struct Home {
    std::shared_ptr<std::byte> memory;
    bool isInFile = false;
};

/// Zeros, for all of a buffer. Once the homes of this process would take most of its memory, a large one lies in a
/// scratch file. Throws ArgumentError if there is no room there either.
Home allocateHome(std::size_t size);

/// The same memory, which counts among the homes while it lives.
std::shared_ptr<std::byte> countedAsHome(const std::shared_ptr<std::byte>& memory, std::size_t size);

} // namespace jcl::system
