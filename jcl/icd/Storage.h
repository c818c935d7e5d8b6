#pragma once

#include <jcl/protocol/Ids.h>

#include <atomic>
#include <memory>
#include <span>

namespace jcl::icd {

/// A buffer of the engine's, with the client's copy of its bytes.
class Storage {
public:
    /// Zeros, or else a copy of `contents`, which has that size.
    explicit Storage(std::uint64_t bytes, const void* contents = nullptr);
    /// Uses the application's memory as the client's copy.
    explicit Storage(std::span<std::byte> lent);
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;
    ~Storage();

    /// Waits until no command so far will touch the client's copy.
    void settle() const;

    const std::uint64_t size;
    const std::shared_ptr<std::byte> memory;
    const protocol::BufferId id;
    /// Where a kernel last used it, and so where copies into it should lie.
    std::atomic<protocol::DeviceId> lastUser = protocol::hostDevice;
    /// Whether anything but a kernel has given it contents.
    mutable std::atomic<bool> supplied;
};

} // namespace jcl::icd
