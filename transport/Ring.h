#pragma once

#include <transport/Stripe.h>

#include <atomic>
#include <deque>
#include <vector>

namespace jcl::transport {

/// A queue of messages from one process to another, in memory that both map. Neither trusts what the other stores
/// there. It holds records: a word with a size and flags, and then that many bytes, padded to whole words.
struct Ring {
    /// Starts as zeros. The counts only grow.
    struct Header {
        alignas(128) std::atomic<std::uint64_t> written;
        alignas(128) std::atomic<std::uint64_t> read;
        alignas(128) std::atomic<std::uint32_t> readerSleeps; ///< The writer must wake the reader after a record.
        std::atomic<std::uint32_t> writerSleeps;              ///< The reader must wake the writer when there is room.
    };

    static constexpr std::uint64_t endsPart = std::uint64_t{1} << 32;
    static constexpr std::uint64_t endsMessage = std::uint64_t{1} << 33;

    Header* header;
    std::byte* data;      ///< Mapped twice in a row, so that no record wraps around.
    std::size_t capacity; ///< A multiple of 16.

    /// The most bytes of a record. A longer part takes several.
    [[nodiscard]] std::size_t recordBytes() const { return (capacity / 2) - sizeof(std::uint64_t); }
};

/// The writing end of a ring. What does not fit waits in this process, so writing never blocks. Not thread-safe.
class RingWriter {
public:
    using Owners = std::vector<std::shared_ptr<const void>>;

    explicit RingWriter(Ring ring) : _ring(ring) {}

    /// Adds a part to the current message. If the part has to wait, it is copied unless it has an owner.
    void add(const Frame& part, bool isLast);

    /// Shows the reader all that fits, and returns whether the reader must be woken. `released` gets the owners of
    /// parts that have waited until now.
    bool flush(Owners& released);

private:
    struct Waiting {
        Frame rest;
        bool isLast;
    };

    bool write(Bytes& rest, bool isLast);
    bool writeWaiting(Owners& released);

    Ring _ring;
    std::uint64_t _written = 0;
    std::uint64_t _shown = 0; // to the reader
    std::uint64_t _read = 0;  // as last seen
    std::deque<Waiting> _waiting;
};

/// The reading end of a ring. Not thread-safe.
class RingReader {
public:
    /// A message may have `mostBytes` in all.
    RingReader(Ring ring, std::size_t mostBytes) : _ring(ring), _mostBytes(mostBytes) {}

    /// The next message, valid until `release`; empty if none is whole yet. Throws transport::Error if the ring is
    /// damaged.
    ///
    /// The last of several parts may lie in the ring, where the writer could still change it, so it must only be
    /// copied. Any other part is private.
    std::span<const Bytes> next();

    /// Frees the room of all that `next` has passed, and returns whether the writer must be woken.
    bool release();

private:
    Ring _ring;
    std::size_t _mostBytes;
    std::uint64_t _read = 0;
    std::vector<std::byte> _copied; // the parts of the current message, one after another
    std::vector<std::size_t> _ends; // of its whole parts
    std::vector<Bytes> _parts;
};

} // namespace jcl::transport
