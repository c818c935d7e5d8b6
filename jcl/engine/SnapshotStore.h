#pragma once

#include <jcl/executor/HostPool.h>

#include <span>
#include <string>

namespace jcl::engine {

/// Memory for the copies that recovery keeps: up to a limit in RAM, and beyond it in a file without a name.
/// Thread-safe.
class SnapshotStore : public std::enable_shared_from_this<SnapshotStore> {
public:
    SnapshotStore(std::uint64_t memoryLimit, std::string folder)
        : _memoryLimit(memoryLimit), _folder(std::move(folder)) {}
    SnapshotStore(const SnapshotStore&) = delete;
    SnapshotStore& operator=(const SnapshotStore&) = delete;
    ~SnapshotStore();

    /// The contents are arbitrary. If the folder has no room, the block is in RAM after all.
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
    const std::string _folder;
    executor::HostPool _pool;
    std::mutex _mutex;
    std::uint64_t _inMemory = 0;
    int _file = -1;
    std::uint64_t _fileBytes = 0;
    std::map<std::byte*, Extent> _mapped;
    std::multimap<std::size_t, std::uint64_t> _free; // offsets, by size
};

} // namespace jcl::engine
