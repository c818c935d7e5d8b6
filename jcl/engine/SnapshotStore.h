#pragma once

#include <jcl/executor/HostPool.h>

#include <span>

namespace jcl::engine {

/// Memory for the copies that recovery keeps: up to a limit in RAM, and beyond it in a scratch file.
/// Thread-safe.
class SnapshotStore : public std::enable_shared_from_this<SnapshotStore> {
public:
    explicit SnapshotStore(std::uint64_t memoryLimit) : _memoryLimit(memoryLimit) {}
    SnapshotStore(const SnapshotStore&) = delete;
    SnapshotStore& operator=(const SnapshotStore&) = delete;
    ~SnapshotStore();

    /// The contents are arbitrary. If the file has no room, the block is in RAM after all.
    [[nodiscard]] std::shared_ptr<std::byte> take(std::size_t size);

    /// Copies to any memory. A block in the file is written without making it resident.
    void copy(std::byte* destination, std::span<const std::byte> source);

private:
    struct Extent {
        std::uint64_t offset;
        std::size_t size;
    };
    std::shared_ptr<std::byte> takeFromFile(std::size_t size);

    const std::uint64_t _memoryLimit;
    executor::HostPool _pool;
    std::mutex _mutex;
    std::uint64_t _inMemory = 0;
    int _file = -1;
    std::uint64_t _fileBytes = 0;
    std::map<std::byte*, Extent> _mapped;
    std::multimap<std::size_t, std::uint64_t> _free; // offsets, by size
};

} // namespace jcl::engine
