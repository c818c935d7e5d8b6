#pragma once

#include <jcl/plan/geometry/Names.h>
#include <jcl/protocol/Pooled.h>

namespace jcl::plan {

/// Bytes of a buffer that a command may touch. Commands whose claims conflict are planned in their order.
struct Claim {
    BufferId buffer;
    Interval bytes;
    bool writes;
    bool overwrites = false; ///< The command writes every one of the bytes, and reads none.

    [[nodiscard]] bool conflicts(const Claim& other) const {
        const bool drops = bytes.end == UINT64_MAX; // and so waits even for a command that names none of its bytes
        return buffer == other.buffer && (writes || other.writes) && (drops || bytes.overlaps(other.bytes));
    }
};

/// Kernels that run in the order of submission even if they share no data. See `KernelCall::keepsOrder`.
struct SerialQueue {
    std::optional<DeviceId> device; ///< None for the queue of the kernels that may run on any device.

    auto operator<=>(const SerialQueue&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
};

using Claims = protocol::PooledVector<Claim>;

} // namespace jcl::plan
