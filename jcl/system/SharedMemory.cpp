#include <jcl/system/SharedMemory.h>

#include <jcl/Error.h>
#include <jcl/system/Fork.h>
#include <jcl/system/Memory.h>
#include <jcl/system/TaskPool.h>

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <set>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>

namespace jcl::system {
namespace {

constexpr int collapseAdvice = 25; // MADV_COLLAPSE, which glibc declares from 2.37 on

std::uint64_t roundedUp(std::uint64_t number, std::uint64_t unit) {
    return (number + unit - 1) / unit * unit;
}

struct Mapping {
    SharedBlock block;
    std::byte* first;
    std::vector<std::atomic<bool>> huge; // for each whole huge page, whether it was asked for
};

/// This process's mappings, and its own file. A forked child starts afresh, and leaves its parent's blocks alone.
class SharedHeap {
public:
    static SharedHeap& get() {
        static std::atomic<SharedHeap*> heap = new SharedHeap(); // never destroyed, as buffers may outlive `main`
        if (heap.load()->_fork.isInChild())
            heap = new SharedHeap();
        return *heap;
    }

    int file() {
        std::call_once(_opened, [this] {
            rlimit limit{}; // growing a file beyond it raises a signal
            getrlimit(RLIMIT_FSIZE, &limit);
            _fileBytes = std::min<rlim_t>(limit.rlim_cur, rlim_t{1} << 62);
            _file = memfd_create("jcl-buffers", MFD_CLOEXEC | MFD_ALLOW_SEALING);
            if (ftruncate(_file, static_cast<off_t>(_fileBytes)) != 0 ||
                fcntl(_file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0)
                close(std::exchange(_file, -1));
        });
        return _file;
    }

    /// Null if it fails. A large block begins at a huge page, as it does in the file.
    std::shared_ptr<std::byte> map(int from, SharedBlock block, std::uintptr_t near) {
        const std::size_t unit = block.size < hugePageBytes ? 1 : hugePageBytes;
        const std::size_t reserved = block.size + unit - 1;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): only a hint
        void* room = mmap(reinterpret_cast<void*>(near), reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (room == MAP_FAILED)
            return nullptr;
        std::byte* first = static_cast<std::byte*>(room) + (-reinterpret_cast<std::uintptr_t>(room) % unit);
        std::shared_ptr<std::byte> memory(first, [this, room, reserved](const std::byte* address) {
            if (!_fork.isInChild()) {
                const std::lock_guard lock(_mutex);
                _mappings.erase(address);
            }
            munmap(room, reserved);
        });
        if (mmap(first, block.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, from,
                 static_cast<off_t>(block.offset)) == MAP_FAILED)
            return nullptr;
        madvise(first, block.size, MADV_DONTDUMP); // a core dump would fill the untouched pages
        const std::lock_guard lock(_mutex);
        _mappings.emplace(first, Mapping{block, first, std::vector<std::atomic<bool>>(block.size / hugePageBytes)});
        return memory;
    }

    /// The caller must keep the memory at that address alive while it uses the result.
    Mapping* find(const std::byte* address) {
        const std::lock_guard lock(_mutex);
        auto found = _mappings.upper_bound(address);
        if (found == _mappings.begin())
            return nullptr;
        Mapping& mapping = (--found)->second;
        return std::less()(address, mapping.first + mapping.block.size) ? &mapping : nullptr;
    }

    bool has(std::uint64_t offset) {
        const std::lock_guard lock(_mutex);
        return _offsets.contains(offset);
    }

    /// A block of zeros, of at least that size.
    std::shared_ptr<std::byte> allocate(std::size_t size) {
        std::shared_ptr<std::byte> memory = reuse(size);
        if (memory)
            fillMemory({memory.get(), size}, std::string(1, '\0'));
        else
            memory = create(size);
        if (!memory)
            return nullptr;
        return {memory.get(), [this, size, memory](std::byte*) { keep(memory, size); }};
    }

private:
    std::shared_ptr<std::byte> create(std::size_t size) {
        const std::uint64_t room = roundedUp(size, hugePageBytes);
        const SharedBlock block{_end.fetch_add(room), size};
        const auto memory = file() >= 0 && block.offset + room <= _fileBytes ? map(_file, block, 0) : nullptr;
        if (!memory)
            return nullptr;
        const std::lock_guard lock(_mutex);
        _offsets.insert(block.offset);
        return {memory.get(), [this, block, memory](std::byte*) {
                    if (_fork.isInChild())
                        return;
                    fallocate(_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(block.offset),
                              static_cast<off_t>(block.size));
                    const std::lock_guard freeing(_mutex);
                    _offsets.erase(block.offset);
                }};
    }

    /// Frees the kept blocks if none fits and the new one is large, so that they hardly raise the peak memory.
    std::shared_ptr<std::byte> reuse(std::size_t& size) {
        std::multimap<std::size_t, std::shared_ptr<std::byte>> freed; // after the lock
        const std::lock_guard lock(_mutex);
        if (const auto found = _kept.lower_bound(size); found != _kept.end() && found->first <= size + (size / 4)) {
            size = found->first;
            _keptBytes -= size;
            return std::move(_kept.extract(found).mapped());
        }
        if (size > _keptBytes / 4) {
            freed.swap(_kept);
            _keptBytes = 0;
        }
        return nullptr;
    }

    /// Clearing a block that has its pages costs far less than new pages do, in each process that uses them.
    void keep(const std::shared_ptr<std::byte>& memory, std::size_t size) {
        constexpr std::size_t mostKept = 128 << 20;
        unsigned char resident = 0;
        if (_fork.isInChild() || mincore(memory.get() + roundedUp(size / 2, marginBytes), 1, &resident) != 0)
            return;
        const std::lock_guard lock(_mutex);
        if ((resident & 1) != 0 && _keptBytes + size <= mostKept) {
            _kept.emplace(size, memory);
            _keptBytes += size;
        }
    }

    const ForkDetector _fork;
    std::once_flag _opened;
    int _file = -1;
    std::uint64_t _fileBytes = 0;
    std::atomic<std::uint64_t> _end = 0;
    std::mutex _mutex;
    std::map<const std::byte*, Mapping> _mappings;
    std::set<std::uint64_t> _offsets;
    std::multimap<std::size_t, std::shared_ptr<std::byte>> _kept;
    std::size_t _keptBytes = 0;
};

} // namespace

int sharedFile() {
    return SharedHeap::get().file();
}

std::shared_ptr<std::byte> allocateShared(std::size_t size) {
    constexpr std::size_t leastBytes = 64 << 10; // fewer are copied faster than they are mapped
    constexpr std::size_t mostBytes = std::size_t{1} << 46;
    if (size < leastBytes || size > mostBytes)
        return nullptr;
    const std::size_t before = marginBytes + staggerFor(size);
    const std::size_t padding = (2 * marginBytes) + (size < hugePageBytes ? 0 : mostStagger);
    const auto memory = SharedHeap::get().allocate(roundedUp(size + padding, marginBytes));
    return memory ? std::shared_ptr<std::byte>(memory, memory.get() + before) : nullptr;
}

std::shared_ptr<std::byte> moveToShared(std::span<std::byte> memory) {
    constexpr std::size_t pieceBytes = 32 << 20;
    auto shared = allocateShared(memory.size());
    for (std::size_t done = 0; shared && done < memory.size(); done += pieceBytes) {
        const std::span piece = memory.subspan(done, std::min(pieceBytes, memory.size() - done));
        if (piece.front() != std::byte{} || !isUniform(piece))
            copyMemory(shared.get() + done, piece);
        const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(piece.data()) % marginBytes;
        if (piece.size() > skipped)
            madvise(piece.data() + skipped, (piece.size() - skipped) / marginBytes * marginBytes, MADV_DONTNEED);
    }
    return shared;
}

std::optional<std::pair<SharedBlock, std::uint64_t>> findShared(const std::byte* address) {
    const Mapping* mapping = SharedHeap::get().find(address);
    if (mapping == nullptr)
        return std::nullopt;
    return std::pair(mapping->block, address - mapping->first);
}

bool hasShared(std::uint64_t offset) {
    return SharedHeap::get().has(offset);
}

std::shared_ptr<std::byte> mapShared(int file, SharedBlock block) {
    constexpr std::uintptr_t distance = std::uintptr_t{1} << 36; // beyond a 32-bit index of 16-byte elements
    constexpr std::uintptr_t places = 1024;                      // in a part of the address space that is usually empty
    static std::atomic<std::uintptr_t> mapped = 0;
    const auto fileBytes = static_cast<std::uint64_t>(std::max<off_t>(lseek(file, 0, SEEK_END), 0));
    if (block.size > fileBytes || block.offset > fileBytes - block.size)
        throw Error("a buffer lies outside the client's shared memory");
    const std::uintptr_t index = mapped++;
    const std::uintptr_t near = ((128 + (index % places)) * distance) + ((index / places % 64) << 28);
    auto memory = SharedHeap::get().map(file, block, near);
    if (!memory)
        throw Error(fmt::format("cannot map {} bytes of the client's memory: {}", block.size, std::strerror(errno)));
    return memory;
}

void preferHugePages(std::span<const std::byte> bytes) {
    Mapping* mapping = bytes.size() < hugePageBytes / 8 ? nullptr : SharedHeap::get().find(bytes.data());
    if (mapping == nullptr)
        return;
    const auto begin = static_cast<std::size_t>(bytes.data() - mapping->first);
    const std::size_t end =
        std::min(roundedUp(begin + bytes.size(), hugePageBytes) / hugePageBytes, mapping->huge.size());
    std::vector<std::size_t> small;
    for (std::size_t page = begin / hugePageBytes; page < end; ++page) {
        if (!mapping->huge[page].exchange(true))
            small.push_back(page);
    }
    inParallel(small.size(), [&](std::size_t index) {
        std::byte* page = mapping->first + (small[index] * hugePageBytes);
        madvise(page, 1, MADV_POPULATE_WRITE); // a range with no page at all is not collapsed
        madvise(page, hugePageBytes, collapseAdvice);
    });
}

} // namespace jcl::system
