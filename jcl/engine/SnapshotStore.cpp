#include <jcl/engine/SnapshotStore.h>

#include <jcl/system/FileMemory.h>
#include <jcl/system/Memory.h>

#include <bit>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace jcl::engine {
namespace {

constexpr std::size_t leastSpilled = 64 << 10;

} // namespace

SnapshotStore::~SnapshotStore() {
    if (_file >= 0)
        close(_file);
}

std::shared_ptr<std::byte> SnapshotStore::take(std::size_t size) {
    if (size < leastSpilled)
        return system::allocateZeros(size);
    const std::lock_guard lock(_mutex);
    if (auto block = _inMemory + size > _memoryLimit ? takeFromFile(size) : nullptr)
        return block;
    std::shared_ptr<std::byte> block = _pool.take(size);
    _inMemory += size;
    return {block.get(), [self = shared_from_this(), block, size](std::byte*) mutable {
                block = nullptr; // while its pool lives
                const std::lock_guard returning(self->_mutex);
                self->_inMemory -= size;
            }};
}

std::shared_ptr<std::byte> SnapshotStore::takeFromFile(std::size_t size) {
    if (_file < 0)
        _file = system::openScratchFile();
    const std::size_t step = std::max(std::bit_floor(size) / 8, leastSpilled); // few sizes, so that they are used again
    size = (size + step - 1) / step * step;
    if (!_free.contains(size)) {
        if (posix_fallocate(_file, static_cast<off_t>(_fileBytes), static_cast<off_t>(size)) != 0)
            return nullptr;
        _free.emplace(size, _fileBytes);
        _fileBytes += size;
    }
    const auto free = _free.find(size);
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, _file, static_cast<off_t>(free->second));
    if (memory == MAP_FAILED)
        return nullptr;
    _mapped[static_cast<std::byte*>(memory)] = {free->second, size};
    _free.erase(free);
    return {static_cast<std::byte*>(memory), [self = shared_from_this()](std::byte* block) {
                const std::lock_guard lock(self->_mutex);
                const Extent extent = self->_mapped.extract(block).mapped();
                munmap(block, extent.size);
                self->_free.emplace(extent.size, extent.offset);
                if (self->_mapped.empty() && ftruncate(self->_file, 0) == 0) {
                    self->_free.clear();
                    self->_fileBytes = 0;
                }
            }};
}

void SnapshotStore::copy(std::byte* destination, std::span<const std::byte> source) {
    std::unique_lock lock(_mutex);
    const auto block = _mapped.find(destination);
    const auto offset = block != _mapped.end() ? static_cast<off_t>(block->second.offset) : -1;
    lock.unlock();
    const auto written = static_cast<std::size_t>(
        offset >= 0 ? std::max<ssize_t>(pwrite(_file, source.data(), source.size(), offset), 0) : 0);
    system::copyMemory(destination + written, source.subspan(written));
}

} // namespace jcl::engine
