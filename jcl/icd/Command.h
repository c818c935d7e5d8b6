#pragma once

#include <jcl/protocol/Interval.h>
#include <jcl/protocol/Pooled.h>

#include <CL/cl.h>

#include <functional>
#include <memory>
#include <vector>

namespace jcl::engine {
class TaskHandle;
}

namespace jcl::icd {

using TaskHandles = protocol::PooledVector<std::shared_ptr<engine::TaskHandle>>;

/// The application's own memory that a command accesses. The engine does not track such memory.
struct HostUse {
    protocol::Interval addresses;
    bool writes = false;
    std::shared_ptr<std::byte> owner = {}; ///< Keeps the memory of a map alive until the command ends.

    static HostUse of(const void* first, std::uint64_t size, bool written, std::shared_ptr<std::byte> kept = {}) {
        const auto address = reinterpret_cast<std::uintptr_t>(first);
        return {{address, address + size}, written, std::move(kept)};
    }
    [[nodiscard]] bool conflicts(const HostUse& other) const {
        return (writes || other.writes) && addresses.overlaps(other.addresses);
    }
};

/// An enqueued call whose arguments have been checked.
struct Command {
    cl_command_type type;
    /// Puts the command's tasks into the engine's log, and adds their handles. It keeps their objects alive until then.
    std::function<void(TaskHandles&)> start = {};
    HostUse host = {};
    bool timed = false;   ///< A kernel whose outcome reports when it ran.
    bool ordered = false; ///< A kernel that must keep its order, since its profile or output would show a change.
    bool slow = false;    ///< `start` may wait for a device.
    std::shared_ptr<const void> watched = {}; ///< Keeps alive the objects that have destructor callbacks.
};

} // namespace jcl::icd
