#pragma once

#include <jcl/protocol/Ids.h>
#include <jcl/protocol/Interval.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>

namespace jcl::icd {

class Device;
class HostSharing;

/// The pattern of a fill that gives these bytes, if the virtual device should use one. Otherwise it is empty.
/// Programs often clear a buffer by writing zeros to it.
std::string fillPatternFor(std::span<const std::byte> bytes);

/// A buffer in the engine, with the client's copy of its bytes. A memory object and its sub-buffers share one storage.
class Storage {
public:
    /// Zeros, or else a copy of `contents`, which has that size.
    explicit Storage(std::uint64_t bytes, const void* contents = nullptr);
    /// Maps point into the application's memory, which is *lent*. With `shared`, that memory gets a `HostSharing`.
    Storage(std::span<std::byte> lent, bool shared);
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;
    ~Storage();

    /// The buffer's id, for a command. If lent memory must be copied, the first call copies it.
    [[nodiscard]] protocol::BufferId id() const;

    /// The memory that a map of these bytes points into: the lent memory if there is any, and otherwise the client's
    /// copy where recovery can do without it, or else a second block.
    [[nodiscard]] const std::shared_ptr<std::byte>& mapMemory(protocol::Interval bytes, bool writes);

    [[nodiscard]] bool isLent() const { return _lent != nullptr; }

    /// Whether `address` is that byte's address in the lent memory, where that is separate from the client's copy.
    [[nodiscard]] bool isOriginal(const std::byte* address, std::uint64_t byte) const {
        return _original != nullptr && address == _original + byte;
    }

    /// Waits until no command so far will access the client's copy or `mapMemory`.
    void settle() const;

    const std::uint64_t size;
    const std::shared_ptr<std::byte> memory;

    /// Where a kernel last used the buffer, and so where copies into it should go. The client means no one device.
    std::atomic<protocol::Location> lastUser = protocol::Location::client();
    /// Null unless the application has attached the buffer to a device.
    std::atomic<const Device*> attachedTo = nullptr;
    /// Whether the last kernel that wrote the buffer may have been split.
    std::atomic<bool> spread = false;
    std::shared_ptr<HostSharing> sharing; ///< Null unless lent memory acts as shared.

private:
    Storage(std::uint64_t bytes, const void* contents, const std::string& fillPattern);

    const protocol::BufferId _id;
    const std::byte* const _original = nullptr; // the lent memory, if it is separate from the client's copy
    mutable std::once_flag _copied;
    const std::shared_ptr<std::byte> _lent = {};
    std::once_flag _secondBlockMade;
    std::shared_ptr<std::byte> _secondBlock;
};

} // namespace jcl::icd
