#pragma once

#include <jcl/icd/Transfers.h>
#include <jcl/protocol/IntervalSet.h>

#include <mutex>

namespace jcl::icd {

/// Makes the memory that an application has lent to a buffer act as shared wherever the application waits. OpenCL wants
/// a map for that, but drivers for CPUs work right in such memory, and programs rely on it. Thread-safe.
///
/// It keeps a hash of each page that a command has touched, as both sides last had it. So a page that one side leaves
/// alone is not written on the other, and one that no command touches is not even read.
class HostSharing : public std::enable_shared_from_this<HostSharing> {
public:
    /// The storage calls `stop` before it goes.
    HostSharing(const Storage& storage, std::span<std::byte> lent) : _storage(storage), _lent(lent) {}

    [[nodiscard]] bool isOn() const { return _on; }

    /// Before a command that may touch those bytes: gives the buffer what the application has changed since it last
    /// waited.
    void takeChanges(const protocol::IntervalSet& touched, Receipts& receipts);
    /// Once that command is in the log.
    void noteUse(const protocol::IntervalSet& written);

    /// Waits for the commands that write the buffer, and gives the application what they have changed.
    void giveChanges();
    /// The same for all buffers. To be called whenever the application may have seen a command end.
    static void giveAllChanges();

    /// From now on only commands move the bytes.
    void stop();

private:
    [[nodiscard]] protocol::IntervalSet pagesOf(const protocol::IntervalSet& bytes) const;
    /// Notes the hashes of these pages of a copy of the buffer. Returns those that had another.
    protocol::IntervalSet rehash(protocol::Interval pages, const std::byte* memory);

    const Storage& _storage;
    const std::span<std::byte> _lent;
    std::mutex _mutex;
    std::atomic<bool> _on = true;
    protocol::IntervalSet _hashed;
    std::vector<std::uint64_t> _hashes;
    bool _inUse = false; // by commands since the last wait
    protocol::IntervalSet _written;
};

} // namespace jcl::icd
