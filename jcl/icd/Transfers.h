#pragma once

#include <jcl/icd/Command.h>
#include <jcl/icd/Storage.h>
#include <jcl/protocol/Box.h>

#include <string>

namespace jcl::icd {

using protocol::Box;

/// Rows in slices, where they lie in a storage or in the application's memory.
struct Rows {
    std::array<std::uint64_t, 3> size{}; ///< Bytes in a row, rows and slices.
    std::uint64_t first = 0;
    Box::Pitches pitches{};

    /// One row.
    static Rows of(protocol::Interval bytes) {
        return {{bytes.size(), 1, 1}, bytes.begin, {bytes.size(), bytes.size()}};
    }

    [[nodiscard]] std::uint64_t bytes() const { return Box{size}.bytes(); }
    [[nodiscard]] protocol::Interval hull() const { return {first, first + Box{size}.reach(pitches)}; }
    [[nodiscard]] bool hasGaps() const { return hull().size() != bytes(); }
    /// The same rows with no gaps, from that byte on.
    [[nodiscard]] Rows packedAt(std::uint64_t at) const { return {size, at, Box{size}.packed()}; }
    /// Whether they share a byte with rows of the same size.
    [[nodiscard]] bool overlaps(const Rows& other) const;
};

/// Puts the movements of one command into the engine's log. `device` is the place of its queue's.
class Transfers {
public:
    Transfers(Receipts& receipts, protocol::DeviceId device) : _receipts(receipts), _device(device) {}

    // In the application's memory the rows begin at `host`, and have those pitches.
    void read(const Storage& storage, const Rows& rows, std::byte* host, Box::Pitches pitches);
    void write(const Storage& storage, const Rows& rows, const std::byte* host, Box::Pitches pitches);

    /// The rows have one size, and do not overlap.
    void copy(const Storage& from, const Rows& source, const Storage& to, const Rows& target);
    /// Every row begins at a multiple of the pattern's size.
    void fill(const Storage& storage, const Rows& rows, const std::string& pattern);

    void moveToDevice(const Storage& storage, protocol::Interval bytes);
    /// Brings the bytes into the client's copy.
    void moveHome(const Storage& storage, protocol::Interval bytes);
    /// Waits for those who use the client's copy of the bytes, and makes that the latest.
    void claim(const Storage& storage, protocol::Interval bytes);

private:
    [[nodiscard]] protocol::DeviceId placeFor(const Storage& storage) const;

    Receipts& _receipts;
    const protocol::DeviceId _device;
};

} // namespace jcl::icd
