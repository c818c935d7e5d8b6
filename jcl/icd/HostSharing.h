#pragma once

#include <jcl/icd/CommandTransfers.h>
#include <jcl/protocol/IntervalSet.h>

#include <mutex>

namespace jcl::icd {

/// Keeps CL_MEM_USE_HOST_PTR memory and its buffer in step whenever the application waits. OpenCL requires a map for
/// that, but drivers for CPUs work directly in such memory, and programs rely on it. Thread-safe.
///
/// It keeps a hash of each page as both sides last had it, so a page that one side leaves alone is not written on the
/// other. Bytes that no command accesses are not even read, and the application may change them while commands run.
class HostSharing : public std::enable_shared_from_this<HostSharing> {
public:
    /// The storage must call `detach` before it is destroyed.
    HostSharing(const Storage& storage, std::span<std::byte> lent) : _storage(storage), _lent(lent) {}

    [[nodiscard]] bool isOn() const { return _on; }

    /// Call before a command that may access those bytes. Copies the application's changes of them to the buffer.
    void takeChanges(const protocol::IntervalSet& touched, TaskHandles& handles);
    /// Call once that command is in the log. Until the next wait, the buffer's copy of those bytes is the valid one.
    void noteUse(const protocol::IntervalSet& touched, const protocol::IntervalSet& written);

    /// Waits for the commands that write the buffer, and copies their changes to the application's memory.
    void giveChanges();
    /// `giveChanges` for all buffers. Call it whenever the application may have seen a command end.
    static void giveAllChanges();

    /// Takes the application's last changes, and ends the sharing. From then on only commands move the bytes.
    void stop(TaskHandles& handles);
    void detach();

private:
    void take(const protocol::IntervalSet& bytes, TaskHandles& handles);
    protocol::IntervalSet changesIn(protocol::Interval bytes, const std::byte* copy);

    const Storage& _storage;
    const std::span<std::byte> _lent;
    std::mutex _mutex;
    std::atomic<bool> _on = true;
    std::vector<std::uint64_t> _hashes; // 0 where unknown
    protocol::IntervalSet _copied;      // the bytes of which the buffer has had a copy
    protocol::IntervalSet _inUse;       // the bytes that commands have used since the last wait
    protocol::IntervalSet _written;     // the part of _inUse that they may write
};

} // namespace jcl::icd
