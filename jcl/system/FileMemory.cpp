#include <jcl/system/FileMemory.h>

#include <jcl/Error.h>
#include <jcl/system/Limits.h>
#include <jcl/system/Memory.h>

#include <fmt/core.h>

#include <atomic>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

namespace jcl::system {
namespace {

std::atomic<std::uint64_t> homeBytesInMemory = 0;

/// The rest is for the code, a driver's compiler, transfers and the copies that recovery keeps.
std::uint64_t memoryForHomes() {
    constexpr std::uint64_t leastRest = 384 << 20;
    const std::uint64_t usable = usableMemory();
    return usable - std::min(std::max(usable / 4, leastRest), usable / 8 * 7);
}

/// /tmp is often in memory.
std::string scratchFolder() {
    const char* chosen = std::getenv("TMPDIR");
    return chosen != nullptr && *chosen != 0 ? chosen : "/var/tmp";
}

std::uint64_t freeBytesIn(const std::string& folder) {
    std::error_code missing;
    const std::uint64_t bytes = std::filesystem::space(folder, missing).available;
    return missing ? 0 : bytes;
}

/// Null if the folder has no room. All blocks are reserved now, since a write to a full disk would raise SIGBUS.
std::shared_ptr<std::byte> allocateInFile(const std::string& folder, std::size_t size) {
    const int file = size < freeBytesIn(folder) / 10 * 9 ? openScratchFile() : -1;
    if (file < 0)
        return nullptr;
    const std::shared_ptr<void> closing(nullptr, [file](void*) { close(file); });
    return posix_fallocate(file, 0, static_cast<off_t>(size)) == 0 ? mapFile(file, 0, size, true) : nullptr;
}

} // namespace

int openScratchFile() {
    std::string name = scratchFolder() + "/jcl-XXXXXX";
    const int file = mkostemp(name.data(), O_CLOEXEC);
    if (file >= 0)
        unlink(name.c_str());
    return file;
}

std::shared_ptr<std::byte> mapFile(int descriptor, std::uint64_t offset, std::size_t size, bool writable) {
    if (size == 0)
        return allocateZeros(0);
    const auto page = static_cast<std::size_t>(getpagesize());
    const std::size_t before = offset % page;
    const std::size_t length = (before + size + page - 1) / page * page;
    const std::size_t all = length + (2 * marginBytes);
    const auto refuse = [&] {
        throw Error(fmt::format("cannot map {} bytes of a file: {}", size, std::strerror(errno)));
    };
    void* room = mmap(nullptr, all, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        refuse();
    std::byte* first = static_cast<std::byte*>(room) + marginBytes;
    std::shared_ptr<std::byte> memory(first + before, [room, all](std::byte*) { munmap(room, all); });
    if (mmap(first, length, writable ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED | MAP_FIXED, descriptor,
             static_cast<off_t>(offset - before)) == MAP_FAILED)
        refuse();
    mprotect(room, marginBytes, PROT_READ | PROT_WRITE);
    mprotect(first + length, marginBytes, PROT_READ | PROT_WRITE);
    madvise(first, length, MADV_DONTDUMP);
    return memory;
}

std::uint64_t machineMemory(bool withSwap) {
    struct sysinfo machine = {};
    sysinfo(&machine);
    return (machine.totalram + (withSwap ? machine.totalswap : 0)) * machine.mem_unit;
}

std::uint64_t usableMemory() {
    static const std::uint64_t usable = std::min(machineMemory(false), allowedMemory());
    return usable;
}

Home allocateHome(std::size_t size) {
    constexpr std::size_t leastCounted = 1 << 20;
    constexpr double gibibyte = 1 << 30;
    if (size < leastCounted)
        return {allocateZeros(size)};
    if (const std::uint64_t all = homeBytesInMemory + size; all > memoryForHomes()) {
        const std::string folder = scratchFolder();
        if (auto memory = allocateInFile(folder, size))
            return {std::move(memory), true};
        if (const std::uint64_t most =
                usableMemory() < machineMemory(false) ? usableMemory() / 4 * 3 : machineMemory(true);
            all > most)
            throw ArgumentError(fmt::format(
                "the data is too large: it needs {:.1f} GiB, this process has {:.1f} GiB of memory for it, and no file "
                "of {:.1f} GiB can be made in {}, which has {:.1f} GiB free; TMPDIR names another folder",
                static_cast<double>(all) / gibibyte, static_cast<double>(most) / gibibyte,
                static_cast<double>(size) / gibibyte, folder, static_cast<double>(freeBytesIn(folder)) / gibibyte));
    }
    return {countedAsHome(allocateZeros(size), size)};
}

std::shared_ptr<std::byte> countedAsHome(const std::shared_ptr<std::byte>& memory, std::size_t size) {
    homeBytesInMemory += size;
    return {memory.get(), [memory, size](std::byte*) { homeBytesInMemory -= size; }};
}

} // namespace jcl::system
