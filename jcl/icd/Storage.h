#pragma once

#include <jcl/protocol/Ids.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <span>

namespace jcl::icd {

class HostSharing;

/// A buffer of the engine's, with the client's copy of its bytes.
class Storage {
public:
    /// Zeros, or else a copy of `contents`, which has that size.
    explicit Storage(std::uint64_t bytes, const void* contents = nullptr);
    /// Takes the application's memory for its face. With `shared`, that gets a `HostSharing`.
    Storage(std::span<std::byte> lent, bool shared);
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;
    ~Storage();

    /// For a command. What the application has lent counts as it is at the first call.
    [[nodiscard]] protocol::BufferId id() const;

    /// The memory that a map lends. It is the client's copy itself, unless that is part of a checkpoint, or the
    /// lent memory is protected.
    [[nodiscard]] const std::shared_ptr<std::byte>& face();

    /// Whether the address is that byte's in the memory that was lent, and that is not the client's copy.
    [[nodiscard]] bool isOriginal(const std::byte* address, std::uint64_t byte) const {
        return _original != nullptr && address == _original + byte;
    }

    /// Waits until no command so far will touch the client's copy or the face.
    void settle() const;

    const std::uint64_t size;
    const std::shared_ptr<std::byte> memory;

    /// Where a kernel last used it, and so where copies into it should lie. The client stands for no one device.
    std::atomic<protocol::Location> lastUser = protocol::Location::client();
    /// Whether the last kernel that wrote it may have been split.
    std::atomic<bool> spread = false;
    std::shared_ptr<HostSharing> sharing; ///< Null unless the loan is shared.

private:
    const protocol::BufferId _id;
    const std::byte* const _original = nullptr; // lent, and to be copied
    mutable std::once_flag _copied;
    std::once_flag _faced;
    std::shared_ptr<std::byte> _face;
};

} // namespace jcl::icd
