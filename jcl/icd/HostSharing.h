#pragma once

#include <jcl/icd/Transfers.h>
#include <jcl/protocol/IntervalSet.h>

#include <mutex>

namespace jcl::icd {

/// Makes the memory that an application has lent to a buffer act as shared wherever the application waits. OpenCL wants
/// a map for that, but drivers for CPUs work right in such memory, and programs rely on it. Thread-safe.
///
/// It keeps a hash of each page as both sides last had it, so a page that one side leaves alone is not written on the
/// other. Bytes that no command touches are not even read, and the application may change them while commands run.
class HostSharing : public std::enable_shared_from_this<HostSharing> {
public:
    /// The storage calls `detach` before it goes.
    HostSharing(const Storage& storage, std::span<std::byte> lent) : _storage(storage), _lent(lent) {}

    [[nodiscard]] bool isOn() const { return _on; }

    /// Before a command that may touch those bytes: gives the buffer what the application has changed of them.
    void takeChanges(const protocol::IntervalSet& touched, TaskHandles& handles);
    /// Once that command is in the log. Until the next wait, the buffer has the say on those bytes.
    void noteUse(const protocol::IntervalSet& touched, const protocol::IntervalSet& written);

    /// Waits for the commands that write the buffer, and gives the application what they have changed.
    void giveChanges();
    /// The same for all buffers. To be called whenever the application may have seen a command end.
    static void giveAllChanges();

    /// Takes the last changes. From then on only commands move the bytes.
    void stop(TaskHandles& handles);
    /// As the storage goes.
    void detach();

private:
    void take(const protocol::IntervalSet& bytes, TaskHandles& handles);
    protocol::IntervalSet changesIn(protocol::Interval bytes, const std::byte* copy);

    const Storage& _storage;
    const std::span<std::byte> _lent;
    std::mutex _mutex;
    std::atomic<bool> _on = true;
    std::vector<std::uint64_t> _hashes; // 0 where unknown
    protocol::IntervalSet _copied;      // of which the buffer has had a copy
    protocol::IntervalSet _inUse;       // by commands since the last wait
    protocol::IntervalSet _written;     // of those
};

} // namespace jcl::icd
